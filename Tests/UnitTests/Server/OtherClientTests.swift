import CloudKitModel
import Harness
import Platform
import Testing

/// What other clients of CloudKit Web Services send, and expect back.
struct OtherClientTests {
  @Test func anEmptyListNeedsNoTypeAndAParentIsKept() async throws {
    try await Wire.run { wire in
      try await wire.modify(
        "create", #"{"recordName":"a","recordType":"T","fields":{"l":{"value":["x"]}}}"#)
      let saved = try await wire.modify(
        "create",
        #"{"recordName":"b","recordType":"T","parent":{"recordName":"a"},"fields":{"l":{"value":[]}}}"#
      )
      #expect(saved["serverErrorCode"] == .null && saved["parent"]["recordName"].string == "a")
    }
  }

  @Test(arguments: [
    (#""desiredRecordTypes":["B"]"#, "none", ["b"]),
    (#""desiredRecordTypes":["B"]"#, "ignore-record-types", ["a", "b"]),
    (#""reverse":true"#, "none", ["b", "a"]),
  ])
  func aZonesChangesFollowTheOptions(option: String, fault: String, names: [String]) async throws {
    try await Wire.run { wire in
      try await wire.modify("create", #"{"recordName":"a","recordType":"A"}"#)
      try await wire.modify("create", #"{"recordName":"b","recordType":"B"}"#)
      try wire.cloud.inject(fault)
      let reply = try await wire.call(
        "private/changes/zone", #"{"zones":[{"zoneID":{"zoneName":"Z"},\#(option)}]}"#)
      #expect(reply["zones"][0]["records"].elements.compactMap { $0["recordName"].string } == names)
    }
  }

  @Test func aRouteThatIsNotServedIsNamed() async throws {
    try await Wire.run { wire in
      let response = try await wire.send(
        "/database/1/iCloud.t/development/public/users/lookup/id?ckAPIToken=t&ckWebAuthToken=owner",
        "{}")
      #expect(
        response.status == 404
          && String(decoding: response.body, as: UTF8.self).contains("users/lookup/id"))
    }
  }
}
