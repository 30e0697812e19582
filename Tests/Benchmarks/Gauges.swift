import CloudKitModel
import Glibc
import Harness
import Platform

/// Seconds by the wall clock, which `dbus-monitor` and `date` read too.
var now: Double {
  var time = timespec()
  clock_gettime(CLOCK_REALTIME, &time)
  return Double(time.tv_sec) + Double(time.tv_nsec) / 1e9
}

/// What the kernel says about a running program. Memory is in MiB.
extension Program {
  var privateDirty: Double {
    get throws { try Double(count("Private_Dirty", in: "smaps_rollup")) / 1024 }
  }
  var peakMemory: Double { get throws { try Double(count("VmHWM", in: "status")) / 1024 } }
  /// In seconds, of all its threads.
  var processorTime: Double {
    Files.names(in: "/proc/\(id)/task").reduce(0) { sum, thread in
      sum
        + (Double(text(at: "/proc/\(id)/task/\(thread)/schedstat").prefix(while: \.isNumber)) ?? 0)
        / 1e9
    }
  }

  var descriptors: Int { Files.names(in: "/proc/\(id)/fd").count }

  /// Of all its threads.
  var contextSwitches: Int {
    get throws {
      try Files.names(in: "/proc/\(id)/task").reduce(0) { sum, thread in
        try sum + count("voluntary_ctxt_switches", in: "task/\(thread)/status")
          + count("nonvoluntary_ctxt_switches", in: "task/\(thread)/status")
      }
    }
  }

  private func count(_ key: String, in file: String) throws -> Int {
    let lines = text(at: "/proc/\(id)/\(file)").split(separator: "\n")
    let value = lines.lazy.compactMap { $0.after(prefix: key + ":") }.first
    guard let count = value.flatMap({ Int($0.trimmed.prefix(while: \.isNumber)) }) else {
      throw HarnessError("process \(id) has no \(key)")
    }
    return count
  }
}
