# A starting point for `params_file:=`, holding the defaults. Any argument of your launch may go here;
# `go2 launch sim --help` describes them. The safety limits have a file of their own, ../safety.yaml.
/**:
  ros__parameters:
    policy: default
    limits_file: ""
    max_speed: 0.0  # m/s; 0 leaves it to the limits
    require_remote: true
    torque_mode: motor_pd
    frame_prefix: ""
    publish_odom_tf: true
