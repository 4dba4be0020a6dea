<launch>
  <arg name="skeletons" default="/body_tracking_data" description="The Azure Kinect driver's markers; needs body_tracking_enabled"/>

  <include file="$(find-pkg-share hpttp_ros)/launch/forecaster.launch.xml"/>
</launch>
