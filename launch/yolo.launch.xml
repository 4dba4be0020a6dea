<launch>
  <arg name="skeletons" default="/yolo/detections_3d" description="The detections of yolo_ros; needs use_3d and a pose model"/>

  <include file="$(find-pkg-share hpttp_ros)/launch/forecaster.launch.xml"/>
</launch>
