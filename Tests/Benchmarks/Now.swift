import Glibc

/// Seconds by the wall clock, which `dbus-monitor` and `date` read too.
var now: Double {
  var time = timespec()
  clock_gettime(CLOCK_REALTIME, &time)
  return Double(time.tv_sec) + Double(time.tv_nsec) / 1e9
}
