/// The parts of the two tray interfaces that ckbell serves.
enum TrayInterfaces {
  static let item = """
    <node><interface name="org.kde.StatusNotifierItem">
      <property name="Category" type="s" access="read"/>
      <property name="Id" type="s" access="read"/>
      <property name="Title" type="s" access="read"/>
      <property name="Status" type="s" access="read"/>
      <property name="IconName" type="s" access="read"/>
      <property name="OverlayIconName" type="s" access="read"/>
      <property name="ToolTip" type="(sa(iiay)ss)" access="read"/>
      <property name="ItemIsMenu" type="b" access="read"/>
      <property name="Menu" type="o" access="read"/>
      <property name="XAyatanaLabel" type="s" access="read"/>
      <method name="Activate"><arg type="i"/><arg type="i"/></method>
      <method name="SecondaryActivate"><arg type="i"/><arg type="i"/></method>
      <method name="Scroll"><arg type="i"/><arg type="s"/></method>
      <method name="ProvideXdgActivationToken"><arg type="s"/></method>
      <signal name="NewTitle"/>
      <signal name="NewToolTip"/>
      <signal name="NewOverlayIcon"/>
      <signal name="NewStatus"><arg type="s"/></signal>
      <signal name="XAyatanaNewLabel"><arg type="s"/><arg type="s"/></signal>
    </interface></node>
    """

  static let menu = """
    <node><interface name="com.canonical.dbusmenu">
      <property name="Version" type="u" access="read"/>
      <property name="Status" type="s" access="read"/>
      <method name="GetLayout">
        <arg type="i"/><arg type="i"/><arg type="as"/>
        <arg type="u" direction="out"/><arg type="(ia{sv}av)" direction="out"/>
      </method>
      <method name="GetGroupProperties">
        <arg type="ai"/><arg type="as"/><arg type="a(ia{sv})" direction="out"/>
      </method>
      <method name="AboutToShow"><arg type="i"/><arg type="b" direction="out"/></method>
      <method name="Event"><arg type="i"/><arg type="s"/><arg type="v"/><arg type="u"/></method>
      <signal name="LayoutUpdated"><arg type="u"/><arg type="i"/></signal>
    </interface></node>
    """
}
