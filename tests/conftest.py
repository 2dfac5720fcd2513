import os
import time

# The grade of a fix depends on the machine's zone.
os.environ["TZ"] = "UTC"
if hasattr(time, "tzset"):
    time.tzset()
