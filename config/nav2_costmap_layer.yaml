# Steers around people with Nav2's stock static layer. Merge it into your Nav2 parameters, keeping your own layers.
# Checked against Nav2's source for Humble and Jazzy, and not run: see docs/nav2.md.
local_costmap:
  local_costmap:
    ros__parameters:
      global_frame: "odom"  # the forecaster's fixed_frame
      rolling_window: true  # otherwise the layer resizes the whole costmap to each of our grids
      update_frequency: 10.0
      # These belong to the costmap, not to the layer.
      use_maximum: true  # otherwise our free cells erase the lidar's obstacles
      trinary_costmap: false  # otherwise graded cost counts as free
      lethal_cost_threshold: 100
      track_unknown_space: false  # otherwise unknown cells outrank people
      plugins: ["voxel_layer", "people_layer", "inflation_layer"]  # your own first, and inflation last
      people_layer:
        plugin: "nav2_costmap_2d::StaticLayer"
        map_topic: "/forecaster/costmap"
        map_subscribe_transient_local: true
