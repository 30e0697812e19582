import Diagnostics
import Feeds
import Platform
import Rendering

/// Tells the user of the accounts that have fallen silent, and takes that back when they recover.
@MainLoop
final class AccountNotices {
  /// An account, as far as its notice is concerned.
  struct Subject {
    let name: String
    let status: AccountStatus
    /// The user has signed out, and knows it.
    var isSignedOutOnPurpose = false
    /// An account that is still being set up has nothing that could go unheard.
    var hasSubscriptions = true
    /// Starts a sign-in, for an account that needs no terminal for one.
    var signIn: Notices.Button?
    /// A server on this machine needs no network.
    var isLocal = false
  }

  private struct Complaint {
    let title: String
    let body: String
    var button: Notices.Button?
  }

  private static let offlinePatience = Duration.seconds(600)
  private static let keyringPatience = Duration.seconds(30)
  /// More notices than this fold into one.
  private static let singleLimit = 2
  private static let foldedKey = "accounts"

  var isNetworkUp: @MainLoop () -> Bool = { Connectivity.isNetworkUp }

  private let notices: Notices
  private let clock: any Timekeeper
  private var subjects: [Subject] = []
  /// By account: since when it has been offline with the network up, or waiting for the keyring.
  private var waitingSince: [String: (time: Duration, isForKeyring: Bool)] = [:]
  private var complaints: [String: Complaint] = [:]
  private var raised: Set<String> = []
  private var timer: Registration?

  init(notices: Notices, clock: any Timekeeper) {
    self.notices = notices
    self.clock = clock
  }

  func update(_ subjects: [Subject]) {
    self.subjects = subjects
    review()
  }

  /// Looks again, as after a change of network.
  func review() {
    timer?.cancel()
    let names = Set(subjects.map(\.name))
    waitingSince = waitingSince.filter { names.contains($0.key) }
    complaints = complaints.filter { names.contains($0.key) }
    for subject in subjects { complaints[subject.name] = complaint(about: subject) }
    let deadlines = waitingSince.values.map {
      $0.time + patience(isForKeyring: $0.isForKeyring) - clock.uptime
    }
    timer = deadlines.filter { $0 > .zero }.min().map {
      clock.schedule(after: $0) { [weak self] in self?.review() }
    }

    var wanted = Dictionary(
      uniqueKeysWithValues: complaints.map { ("account " + $0.key, $0.value) })
    if wanted.count > Self.singleLimit {
      let body =
        localized(
          "{names}. For the remedies, run: ckbell status",
          ["names": complaints.keys.sorted().joined(separator: ", ")])
      let isKeyringAwaited = waitingSince.values.contains(where: \.isForKeyring)
      wanted = [
        Self.foldedKey: Complaint(
          title: localized("Several accounts need attention"), body: body,
          button: isKeyringAwaited ? unlockButton(on: Self.foldedKey) : nil)
      ]
    }
    for key in raised.subtracting(wanted.keys) { notices.clear(key) }
    for (key, complaint) in wanted {
      notices.raise(key, complaint.title, complaint.body, button: complaint.button)
    }
    raised = Set(wanted.keys)
  }

  private func patience(isForKeyring: Bool) -> Duration {
    isForKeyring ? Self.keyringPatience : Self.offlinePatience
  }

  private func complaint(about subject: Subject) -> Complaint? {
    let name = subject.name
    let status = subject.status
    let isOutOfReach = status.state == .offline && (subject.isLocal || isNetworkUp())
    let isWaiting = status.waitsForKeyring || isOutOfReach
    // An attempt to start again is neither a recovery nor a new fault.
    guard status.state != .starting || isWaiting else { return complaints[name] }
    guard isWaiting else {
      waitingSince[name] = nil
      return status.state == .offline ? complaints[name] : requestForHelp(from: subject)
    }
    if waitingSince[name]?.isForKeyring != status.waitsForKeyring {
      waitingSince[name] = (clock.uptime, status.waitsForKeyring)
    }
    guard let since = waitingSince[name],
      clock.uptime - since.time >= patience(isForKeyring: since.isForKeyring)
    else { return complaints[name] }
    return status.waitsForKeyring
      ? Complaint(
        title: AccountTrouble.waitsForKeyring.title(for: name),
        body: localized("Changes wait on the server. It is {reason}.", ["reason": status.detail]),
        button: unlockButton(on: "account " + name))
      : Complaint(
        title: AccountTrouble.outOfReach.title(for: name),
        body: localized(
          "{reason}. ckbell keeps trying. To find the cause, run: ckbell doctor",
          ["reason": status.detail]))
  }

  /// The accounts notice an unlocked keyring by themselves, at their next try.
  private func unlockButton(on key: String) -> Notices.Button {
    Notices.Button(label: localized("Unlock")) { [weak self] _ in
      spawn {
        do {
          if try await Keyring.unlock() { return }
        } catch {
          Log.warning("the keyring was not unlocked: \(error)")
        }
        // The click has taken the notice off the screen, and the keyring is still locked.
        self?.notices.clear(key)
        self?.review()
      }
    }
  }

  /// What only the user can mend.
  private func requestForHelp(from subject: Subject) -> Complaint? {
    let name = subject.name
    let status = subject.status
    if status.state == .signedOut, subject.isSignedOutOnPurpose { return nil }
    if status.state == .blocked, !subject.hasSubscriptions { return nil }
    if status.state == .signedOut, let signIn = subject.signIn {
      return Complaint(
        title: AccountTrouble.signedOut.title(for: name),
        body: localized("Changes wait on the server until you do."),
        button: signIn)
    }
    if status.state == .signedOut || status.state == .blocked {
      return Complaint(
        title: AccountTrouble.blocked.title(for: name), body: status.detail)
    }
    guard let blocked = status.subscriptions.first(where: { $0.state == .blocked }),
      !subject.isSignedOutOnPurpose
    else { return nil }
    return Complaint(
      title: AccountTrouble.blocked.title(for: name),
      body: "\(blocked.name): \(blocked.detail)")
  }
}
