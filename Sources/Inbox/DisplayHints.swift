import CloudKitModel
import Configuration
import Platform
import Rendering
import Vocabulary

/// What a feed knows about how a change should look, where the configuration says nothing.
package struct DisplayHints: Sendable, Equatable, JSONRepresentable {
  /// One of a message's own actions.
  package struct Button: Sendable, Equatable {
    package enum Effect: Sendable, Equatable {
      case view(url: String)
      case copy(text: String)
      case request(method: String, url: WebAddress, headers: [String: String], body: String)
    }

    package let label: String
    package let effect: Effect

    /// Reads an action in ntfy's form, in which it is stored too; `nil` for one that is not harmless.
    package init?(ntfyAction json: JSON) {
      switch json["action"].string ?? "view" {
      case "view":
        guard let url = json["url"].string.flatMap(RichText.safeLink) else { return nil }
        effect = .view(url: url)
      case "copy":
        guard let text = json["value"].string else { return nil }
        effect = .copy(text: text)
      case "http":
        let method = json["method"].string?.nonEmpty?.uppercased() ?? "POST"
        let headers = (json["headers"].object ?? [:]).map {
          ($0.key.lowercased(), $0.value.string ?? "")
        }
        guard let url = json["url"].string.flatMap({ WebAddress($0) }),
          ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"].contains(method),
          headers.allSatisfy({ HTTPRequest.maySet(header: $0.0) })
        else { return nil }
        effect = .request(
          method: method, url: url, headers: Dictionary(headers) { $1 },
          body: json["body"].string ?? "")
      default: return nil
      }
      label = (json["label"].string ?? "View").shortened(to: 40)
    }

    package var kind: MessageAction {
      switch effect {
      case .view: .view
      case .copy: .copy
      case .request: .http
      }
    }

    fileprivate var json: JSON {
      switch effect {
      case .view(let url): ["label": label, "url": url]
      case .copy(let text): ["label": label, "action": "copy", "value": text]
      case .request(let method, let url, let headers, let body):
        [
          "label": label, "action": "http", "method": method, "url": url.text, "headers": headers,
          "body": body,
        ]
      }
    }
  }

  package var urgency: Urgency?
  package var isQuiet: Bool = false
  /// What a click opens when no handler is set.
  package var link: String?
  package var buttons: [Button] = []
  /// The record has a file that its server will not keep for long.
  package var hasAttachment: Bool = false
  /// The field whose picture the banner shows.
  package var picture: String?
  /// Where the item has the default title: what its record is about, and its type as the app names it.
  package var about: String?
  package var typeName: String?
  /// What `{@changes}` and `{@user}` stand for.
  package var changes: String?
  package var user: String?
  /// For an edit: by the server's names, what its fields held before, or `nil` for one that it added.
  package var previousFields: [String: FieldValue?]?

  package init() {}

  init(json: JSON) {
    urgency = Urgency(named: json["urgency"])
    isQuiet = json["quiet"].isTrue
    link = json["link"].string
    buttons = json["buttons"].elements.compactMap(Button.init(ntfyAction:))
    hasAttachment = json["attachment"].isTrue
    picture = json["picture"].string
    about = json["about"].string
    typeName = json["typeName"].string
    changes = json["changes"].string
    user = json["user"].string
    previousFields = json["previous"].object?.mapValues {
      $0["value"].present == nil ? nil : FieldValue(json: $0)
    }
  }

  package var json: JSON {
    [
      "urgency": urgency, "quiet": isQuiet ? true : nil, "link": link,
      "buttons": buttons.map(\.json).nonEmpty,
      "attachment": hasAttachment ? true : nil, "picture": picture, "about": about,
      "typeName": typeName, "changes": changes, "user": user,
      "previous": previousFields?.mapValues { $0?.json ?? .object([:]) },
    ]
  }
}
