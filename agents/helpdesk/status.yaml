# Each service is operational, degraded, outage or maintenance. This file is read at every check.
vpn: operational
wifi: operational
email:
  status: outage
  note: Mail apps cannot connect, and IT is working on it.
