import logging

logging.basicConfig(level=logging.INFO, format="[%(levelname)s] [%(name)s]: %(message)s")
get_logger = logging.getLogger
