# Slows the robot near people, and while the forecaster cannot see. Merge it into your Nav2 parameters, keeping your
# lidar's source and zones. Checked against Nav2's source for Jazzy, and not run: see docs/nav2.md.
collision_monitor:
  ros__parameters:
    base_frame_id: "base_link"  # the forecaster's base_frame
    odom_frame_id: "odom"
    cmd_vel_in_topic: "cmd_vel_smoothed"
    cmd_vel_out_topic: "cmd_vel"
    transform_tolerance: 0.2
    polygons: ["PeopleSlow"]
    PeopleSlow:
      type: "circle"
      radius: 1.2  # over robot_radius + 0.5, to hold the ring that a blind forecaster publishes
      action_type: "slowdown"
      slowdown_ratio: 0.4
      min_points: 4
    observation_sources: ["people"]
    people:
      type: "pointcloud"
      topic: "/forecaster/obstacles"
      min_height: -1.0
      max_height: 3.0  # the ring is 2.5 m up
      # Over twice the forecaster's timeout, which bounds a frame's delay and then the silence. Past it the robot
      # stops, as it does before the forecaster has started.
      source_timeout: 2.5
