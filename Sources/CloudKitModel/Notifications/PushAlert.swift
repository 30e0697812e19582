/// The `aps` part of a push: what a phone would show.
public struct PushAlert: Sendable, Hashable {
  /// Literal text, or a key into the app's strings, or both.
  public struct Phrase: Sendable, Hashable {
    public var text: String?
    public var key: String?
    public var arguments: [String]?

    fileprivate init(text: JSON, in alert: JSON, prefix: String) {
      self.text = text.string
      key = alert[prefix + "loc-key"].string
      // An odd argument keeps its place, so that the later ones stay in theirs.
      arguments = alert[prefix + "loc-args"].array?.map { $0.scalarText ?? "" }
    }

    public var isEmpty: Bool { (text ?? "").isEmpty && (key ?? "").isEmpty }
  }

  public var title: Phrase
  public var subtitle: Phrase
  public var body: Phrase
  public var actionKey: String?
  public var launchImage: String?
  /// A running count.
  public var badge: Int64?
  public var sound: String?
  public var category: String?
  public var isContentAvailable: Bool
  public var isMutable: Bool

  public init(aps: JSON) {
    let alert = aps["alert"]
    title = Phrase(text: alert["title"], in: alert, prefix: "title-")
    subtitle = Phrase(text: alert["subtitle"], in: alert, prefix: "subtitle-")
    body = Phrase(text: alert["body"].present ?? alert, in: alert, prefix: "")
    actionKey = alert["action-loc-key"].string
    launchImage = alert["launch-image"].string
    badge = aps["badge"].integer ?? alert["badge"].integer
    sound = aps["sound"].string ?? aps["sound"]["name"].string ?? alert["sound"].string
    category = aps["category"].string
    isContentAvailable = aps["content-available"].isTrue
    isMutable = aps["mutable-content"].isTrue
  }

  /// Whether there is anything to read.
  public var hasText: Bool { !(title.isEmpty && subtitle.isEmpty && body.isEmpty) }
}
