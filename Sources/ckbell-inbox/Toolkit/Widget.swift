import CAdwaita
import CloudKitModel
import Platform
import WindowModel

/// Owns one reference to a widget, or to another object of GTK's.
@MainLoop
final class Widget {
  /// The first argument of a signal.
  struct Argument {
    var object: Widget?
    var text: String = ""
    var number: Int = 0
  }

  /// Set while the views change widgets, which GTK reports as if the user had.
  private static var isDrawing = false

  nonisolated(unsafe) let raw: UnsafeMutableRawPointer

  init(retaining pointer: UnsafeMutableRawPointer) { raw = g_object_ref(pointer) }

  init(taking pointer: UnsafeMutableRawPointer) { raw = pointer }

  init(_ type: GType) {
    raw = shim_object_new(type)
    // GTK keeps a window's first reference, until it is closed.
    if g_type_is_a(type, gtk_window_get_type()) != 0 { g_object_ref(raw) }
  }

  deinit { g_object_unref(raw) }

  /// Swift sees GTK's final classes as opaque, and the others as structures.
  func cast() -> OpaquePointer { OpaquePointer(raw) }

  func cast<Instance>() -> UnsafeMutablePointer<Instance> {
    raw.assumingMemoryBound(to: Instance.self)
  }

  var identity: Int { Int(bitPattern: raw) }

  // MARK: Properties

  @discardableResult
  func set(_ property: String, _ text: String) -> Widget { set(property, verbatim: text.printable) }

  @discardableResult
  func set(_ property: String, _ markup: Markup) -> Widget {
    set(property, verbatim: markup.source)
  }

  /// For what the user edits, which must come back unchanged.
  @discardableResult
  func set(_ property: String, verbatim text: String) -> Widget {
    if self.text(property) != text { shim_set_text(raw, property, text) }
    return self
  }

  @discardableResult
  func set(_ property: String, _ flag: Bool) -> Widget { set(property, flag ? 1 : 0) }

  @discardableResult
  func set(_ property: String, _ number: Int) -> Widget {
    shim_set_number(raw, property, Int32(number))
    return self
  }

  /// For one of GTK's enumerations.
  @discardableResult
  func set(_ property: String, _ choice: some RawRepresentable<UInt32>) -> Widget {
    set(property, Int(choice.rawValue))
  }

  @discardableResult
  func set(_ property: String, object: Widget?) -> Widget {
    shim_set_object(raw, property, object?.raw)
    return self
  }

  func text(_ property: String = "text") -> String {
    let value = shim_get_text(raw, property)
    defer { g_free(value) }
    return value.map { String(cString: $0) } ?? ""
  }

  func number(_ property: String) -> Int { Int(shim_get_number(raw, property)) }
  func flag(_ property: String) -> Bool { number(property) != 0 }

  var isOnScreen: Bool { gtk_widget_get_mapped(cast()) != 0 }
  var parent: Widget? { gtk_widget_get_parent(cast()).map { Widget(retaining: $0) } }
  var children: [Widget] {
    gtk_widget_get_first_child(cast()).map { first in
      sequence(first: first, next: gtk_widget_get_next_sibling).map { Widget(retaining: $0) }
    } ?? []
  }
  var window: Widget? { gtk_widget_get_root(cast()).map { Widget(retaining: .init($0)) } }

  @discardableResult
  func shown(_ isShown: Bool) -> Widget { set("visible", isShown) }

  /// Sets a label's text, and hides it while there is none.
  func show(_ text: String) { set("label", text).shown(!text.isEmpty) }

  /// Gives it the name that a screen reader says.
  @discardableResult
  func named(_ name: String) -> Widget {
    shim_set_spoken(raw, GTK_ACCESSIBLE_PROPERTY_LABEL, name.printableLine)
    return self
  }

  func describe(as text: String) {
    shim_set_spoken(raw, GTK_ACCESSIBLE_PROPERTY_DESCRIPTION, text.printableLine)
  }

  /// - Parameter classes: Separated by spaces.
  @discardableResult
  func styled(_ classes: String, _ isOn: Bool = true) -> Widget {
    for name in classes.split(separator: " ").map(String.init) {
      if isOn {
        gtk_widget_add_css_class(cast(), name)
      } else {
        gtk_widget_remove_css_class(cast(), name)
      }
    }
    return self
  }

  func widening() -> Widget { set("hexpand", true) }
  func centered() -> Widget { set("valign", GTK_ALIGN_CENTER) }

  // MARK: Signals

  /// What `body` changes reaches none of the handlers of ``on(_:_:)``.
  static func drawing(_ body: () -> Void) {
    let wasDrawing = isDrawing
    isDrawing = true
    body()
    isDrawing = wasDrawing
  }

  /// For what the user does.
  @discardableResult
  func on(_ signal: String, _ body: @escaping @MainLoop () -> Void) -> Widget {
    receive(signal) { _ in if !Self.isDrawing { body() } }
    return self
  }

  /// - Parameter stops: Returns true to a signal whose result says whether it has been handled.
  func receive(
    _ signal: String, stops: Bool = false, _ body: @escaping @MainLoop (Argument) -> Void
  ) {
    let handler = Unmanaged.passRetained(SignalHandler(stops: stops, body: body))
    shim_connect(raw, signal, deliverSignal, handler.toOpaque()) { data, _ in
      data.map { Unmanaged<SignalHandler>.fromOpaque($0).release() }
    }
  }
}

extension String {
  /// For a menu or a dialog's button, where a single underscore would mark an access key.
  var withoutMnemonic: String { replacingScalars { $0 == "_" ? "__" : nil } }
}

private final class SignalHandler: Sendable {
  let stops: Bool
  let body: @MainLoop (Widget.Argument) -> Void

  init(stops: Bool, body: @escaping @MainLoop (Widget.Argument) -> Void) {
    self.stops = stops
    self.body = body
  }
}

/// `values` holds the object that emits the signal, and then the signal's arguments.
private let deliverSignal: GClosureMarshal = { _, result, count, values, _, data in
  guard let data else { return }
  let handler = Unmanaged<SignalHandler>.fromOpaque(data).takeUnretainedValue()
  nonisolated(unsafe) let first = count > 1 ? values?.successor() : nil
  MainLoop.enter {
    guard let first else { return handler.body(Widget.Argument()) }
    handler.body(
      Widget.Argument(
        object: shim_value_object(first).map(Widget.init(retaining:)),
        text: shim_value_text(first).map { String(cString: $0) } ?? "",
        number: Int(shim_value_int(first))))
  }
  if handler.stops { g_value_set_boolean(result, 1) }
}
