import CloudKitModel
import Platform

extension Exchange {
  /// An entry of HAR 1.2. `_account` and `_call` are ckbell's own.
  func entry(masking mask: Mask, hiding level: Mask.Level) -> JSON {
    func pairs(_ values: [String: String]) -> JSON {
      let masked = mask.apply(to: values.json, hiding: level)
      return values.keys.sorted().map { ["name": $0, "value": masked[$0]] as JSON }.json
    }
    func text(of bytes: [UInt8]) -> String? {
      // ntfy sends a value on each line. A line that was cut cannot be masked, and is left out.
      let values =
        (try? JSON(parsing: bytes)).map { [$0] }
        ?? bytes.split(separator: UInt8(ascii: "\n")).compactMap { try? JSON(parsing: Array($0)) }
        .filter { $0["event"].string != nil || $0["error"].string != nil }
      return values.map { mask.apply(to: $0, hiding: level).serialized }.nonEmpty?
        .joined(separator: "\n")
    }
    func prose(_ text: String) -> String { mask.apply(toProse: text, hiding: level) }

    // A parameter without a value may itself be the secret.
    let query = pairs(request.url.parameters.filter { !$0.value.isEmpty })
    var sent: JSON = [
      "method": request.method, "url": address(query: query, masking: mask),
      "httpVersion": "HTTP/1.1", "cookies": [JSON](), "headers": pairs(request.headers),
      "queryString": query, "headersSize": -1, "bodySize": request.body.count,
    ]
    if !request.body.isEmpty {
      let isKept = request.purpose != .upload && request.body.count <= HARFile.bodyLimit
      sent["postData"] = [
        "mimeType": request.headers["content-type"] ?? "",
        "text": (isKept ? text(of: request.body) : nil) ?? "", "comment": isKept ? nil : "cut",
      ]
    }
    let kept = looksLikeJSON ? text(of: body) : nil
    let content: JSON = [
      "size": size, "mimeType": prose(head?.headers["content-type"] ?? ""), "text": kept,
      "comment": omission(isDecoded: kept != nil),
    ]
    let received: JSON = [
      "status": head?.status ?? 0, "statusText": "", "httpVersion": "HTTP/1.1",
      "cookies": [JSON](), "headers": pairs(head?.headers ?? [:]), "content": content,
      "redirectURL": "", "headersSize": -1, "bodySize": -1,
    ]
    let waited = head == nil ? duration : wait
    let state = ending == nil ? ["under way"] : []
    return [
      "startedDateTime": started.preciseISO8601, "time": duration.milliseconds, "request": sent,
      "response": received, "cache": JSON.object([:]),
      "timings": [
        "send": 0, "wait": waited.milliseconds,
        "receive": duration.milliseconds - waited.milliseconds,
      ] as JSON,
      "comment": (state + remarks).nonEmpty.map { prose($0.joined(separator: "; ")) },
      "_account": prose(account), "_call": request.purpose.call,
    ]
  }

  /// Why the entry has less of the body than came.
  private func omission(isDecoded: Bool) -> String? {
    if size == 0 { return nil }
    if request.purpose == .download { return "cut: a file is not recorded" }
    if size > body.count { return "cut: a body is recorded up to \(byteCount(HARFile.bodyLimit))" }
    return isDecoded ? nil : "cut: only JSON can be masked"
  }

  /// Any other path than an API's may be a topic, or be signed.
  private func address(query: JSON, masking mask: Mask) -> String {
    let path =
      switch request.purpose {
      case .api: request.url.path
      case .ntfyStream, .ntfyPoll: "/\(mask.substitute(for: request.url.path))/json"
      case .courier, .download, .upload, .other: "/" + mask.substitute(for: request.url.path)
      }
    let parameters = query.elements.map { pair in
      ["name", "value"].map { pair[$0].string?.percentEncoded ?? "" }.joined(separator: "=")
    }
    return request.url.origin + path + (parameters.isEmpty ? "" : "?")
      + parameters.joined(separator: "&")
  }
}
