import CloudKitModel
import Platform

/// What the kernel says about a running program. Memory is in MiB.
extension Program {
  package var privateDirty: Double {
    get throws { try Double(count("Private_Dirty", in: "smaps_rollup")) / 1024 }
  }

  package var peakMemory: Double { get throws { try Double(count("VmHWM", in: "status")) / 1024 } }

  /// What malloc holds of the system's memory.
  package var heap: Double {
    get throws { try Double(count("Rss", in: "smaps", after: "[heap]")) / 1024 }
  }

  /// In seconds, of all its threads.
  package var processorTime: Double {
    get throws {
      try Files.names(in: "/proc/\(id)/task").reduce(0) { sum, thread in
        try sum + Double(count("", in: "task/\(thread)/schedstat")) / 1e9
      }
    }
  }

  package var descriptors: Int { Files.names(in: "/proc/\(id)/fd").count }

  /// Of all its threads.
  package var contextSwitches: Int {
    get throws {
      try Files.names(in: "/proc/\(id)/task").reduce(0) { sum, thread in
        try sum + count("voluntary_ctxt_switches", in: "task/\(thread)/status")
          + count("nonvoluntary_ctxt_switches", in: "task/\(thread)/status")
      }
    }
  }

  /// The first number on the first line that starts with `key`, from the line that ends with `heading` on.
  private func count(_ key: String, in file: String, after heading: String = "") throws -> Int {
    let lines = try text(at: "/proc/\(id)/\(file)").split(separator: "\n")
    let line = lines.drop { !$0.hasSuffix(heading) }.first { $0.hasPrefix(key) }
    guard let count = line?.split(whereSeparator: \.isWhitespace).lazy.compactMap({ Int($0) }).first
    else {
      throw HarnessError("process \(id) has no \(key) in \(file)")
    }
    return count
  }
}
