"""`python -m hpttp_ros` is `hpttp`."""

import sys

from hpttp_ros.cli.main import main

sys.exit(main())
