# The forecaster's settings, at their defaults. Copy this file, and give the copy to the launch file as params_file
# and to `hpttp evaluate` as --params.
/**:
  ros__parameters:
    # These two are left to the launch file's arguments. Set here, they override those.
    # The frame of every output: still while the robot moves, with z up
    # fixed_frame: "odom"
    # The tracker's joint order, such as body13, coco17 or zed34
    # layout: "body13"

    # memory learns from everyone seen; frozen runs the model as trained
    personalization: "memory"
    # A model made by hpttp train; empty for the shipped one
    checkpoint: ""
    # auto (CUDA if there is one), cpu, cuda or cuda:N
    device: "auto"
    # Moments of motion that the memory keeps
    memory_size: 4096
    # Seconds for which someone unseen is still forecast
    coast_time: 1.5

    # Seconds without a usable frame before the node counts as blind
    timeout: 1.0
    # The most marker arrays published in a second
    marker_rate: 10.0
    # CPU threads that torch may use
    threads: 1
