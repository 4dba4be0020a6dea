# The trainer's settings, at their defaults. Copy this file, and give the copy to the launch file as trainer_params_file.
/**:
  ros__parameters:
    # Where promoted models go; empty for the forecaster's own model_folder
    model_folder: ""
    # Promote a candidate that passes; if false, it waits for ~/promote
    auto_promote: true
    # Bags or clip folders, parted by colons, to train from in place of live tracks
    recordings: ""
    # Seconds of motion kept in RAM, summed over people
    buffer_seconds: 1800.0
    # Seconds of new motion that start a round of tuning
    round_seconds: 120.0
    # Train only on CPU time that no other process wants
    low_priority: true
    # CPU threads that torch may use
    threads: 1

    # Any setting of `hpttp train`. With recordings, a network is trained anew in place of tuning the model in use.
    # training: {steps: 2000, network: "simlpe"}
    # How to read the recordings: a bag's topic, and a motion file's settings.
    # reading: {topic: "/skeletons"}
