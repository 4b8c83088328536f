"""A plain ROS node. It reads the status topic argv[1], listens a while longer, and prints what it saw."""

import json
import sys
import time

import rclpy
from go2_msgs.msg import Status

ANNOUNCEMENT_PERIOD_S = 3  # Fast DDS's.

rclpy.init(args=[])
node, statuses = rclpy.create_node("onlooker", start_parameter_services=False), []
node.create_subscription(Status, sys.argv[1], statuses.append, 1)
while not statuses:
    rclpy.spin_once(node, timeout_sec=1)
time.sleep(1.5 * ANNOUNCEMENT_PERIOD_S)
names = [name for name, _ in node.get_service_names_and_types() if not name.startswith("/onlooker/")]
for topic, _ in node.get_topic_names_and_types():
    ends = node.get_publishers_info_by_topic(topic) + node.get_subscriptions_info_by_topic(topic)
    names += [topic] * any(end.node_name != "onlooker" for end in ends)
print(json.dumps({"state": statuses[0].state, "names": names}))
