# Slows the robot near people, and while the forecaster cannot see. Merge it into your Nav2 parameters, keeping your
# lidar's source and zones. Checked against Nav2's source for Humble, and not run: see docs/nav2.md.
collision_monitor:
  ros__parameters:
    base_frame_id: "base_link"  # the forecaster's base_frame
    odom_frame_id: "odom"
    cmd_vel_in_topic: "cmd_vel_raw"  # remap the velocity smoother's output to this
    cmd_vel_out_topic: "cmd_vel"
    transform_tolerance: 0.2
    source_timeout: 2.5  # over twice the forecaster's timeout, which bounds a frame's delay and then the silence
    polygons: ["PeopleSlow"]
    PeopleSlow:
      type: "circle"
      radius: 1.2  # over robot_radius + 0.5, to hold the ring that a blind forecaster publishes
      action_type: "slowdown"
      slowdown_ratio: 0.4
      max_points: 3
    observation_sources: ["people"]
    people:
      type: "pointcloud"
      topic: "/forecaster/obstacles"
      min_height: -1.0
      max_height: 3.0  # the ring is 2.5 m up
