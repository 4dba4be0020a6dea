"""Thin ROS programs around the core: the only code that imports rclpy."""
