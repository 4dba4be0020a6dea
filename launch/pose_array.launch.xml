<launch>
  <arg name="skeletons" default="skeletons" description="A PoseArray with a pose for each joint"/>
  <arg name="layout" description="The order of the poses, which the message does not tell"/>

  <include file="$(find-pkg-share hpttp_ros)/launch/forecaster.launch.xml"/>
</launch>
