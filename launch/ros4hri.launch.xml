<launch>
  <arg name="skeletons" default="/humans/bodies/tracked" description="The ids of ROS4HRI's bodies, whose joints are on TF"/>

  <include file="$(find-pkg-share hpttp_ros)/launch/forecaster.launch.xml"/>
</launch>
