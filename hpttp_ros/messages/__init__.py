"""ROS messages in and out. Inputs are duck-typed, so rclpy's messages and those read from a bag share the code."""
