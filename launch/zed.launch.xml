<launch>
  <arg name="skeletons" default="/zed/zed_node/body_trk/skeletons" description="The ZED wrapper's skeletons; needs body_tracking.bt_enabled"/>

  <include file="$(find-pkg-share hpttp_ros)/launch/forecaster.launch.xml"/>
</launch>
