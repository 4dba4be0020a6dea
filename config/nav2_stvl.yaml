# Marks the space that people sweep soon with the spatio-temporal voxel layer, in place of nav2_costmap_layer.yaml.
# For Humble and Jazzy. Checked against STVL's source, and not run: see docs/nav2.md.
local_costmap:
  local_costmap:
    ros__parameters:
      update_frequency: 10.0
      plugins: ["voxel_layer", "people_layer", "inflation_layer"]  # your own first, and inflation last
      people_layer:
        plugin: "spatio_temporal_voxel_layer/SpatioTemporalVoxelLayer"
        decay_model: 0  # linear
        voxel_decay: 0.3  # seconds, so that people leave no trail
        voxel_size: 0.05
        mark_threshold: 0
        combination_method: 1  # the maximum, which keeps the lidar's obstacles
        update_footprint_enabled: true  # the robot may drive onto a voxel that has yet to decay
        observation_sources: "people"
        people:
          topic: "/forecaster/obstacles"
          data_type: "PointCloud2"
          sensor_frame: "base_link"  # otherwise the range counts from the origin of odom
          obstacle_range: 6.0
          marking: true
          clearing: false
          clear_after_reading: true  # otherwise the last cloud is marked again for ever
          filter: "passthrough"  # it is what applies the heights
          min_obstacle_height: 0.0
          max_obstacle_height: 2.0  # below the ring that a blind forecaster publishes, which would wall the robot in
