<node>
  <!-- The keys of a status and of an item are those of the JSON that the commands print. -->
  <interface name="org.ckbell.Agent">
    <method name="Status">
      <arg name="status" type="a{sv}" direction="out"/>
    </method>
    <!-- Oldest first, from the one after the id `after`, or from the start if that is empty.
         At most 1000 in one reply. -->
    <method name="Items">
      <arg name="all" type="b" direction="in"/>
      <arg name="after" type="s" direction="in"/>
      <arg name="items" type="aa{sv}" direction="out"/>
    </method>
    <!-- An id, or a ckbell://item/ID link. Returns once the handler has started. -->
    <method name="Open">
      <arg name="item" type="s" direction="in"/>
      <arg name="activation_token" type="s" direction="in"/>
    </method>
    <!-- An empty id marks everything. -->
    <method name="MarkRead">
      <arg name="id" type="s" direction="in"/>
    </method>
    <!-- 0 mutes until Unmute. -->
    <method name="Mute">
      <arg name="seconds" type="u" direction="in"/>
    </method>
    <method name="Unmute"/>
    <!-- Makes the agent foreground, until the caller detaches or leaves the bus. -->
    <method name="Attach"/>
    <method name="Detach"/>
    <!-- Reads the configuration and the secrets again, and reconnects. -->
    <method name="Reload"/>
    <method name="Quit"/>
    <signal name="Item">
      <arg name="item" type="a{sv}"/>
    </signal>
  </interface>
  <!-- How a desktop delivers a click or a link, starting the agent if need be. -->
  <interface name="org.freedesktop.Application">
    <method name="Activate">
      <arg name="platform_data" type="a{sv}" direction="in"/>
    </method>
    <method name="Open">
      <arg name="uris" type="as" direction="in"/>
      <arg name="platform_data" type="a{sv}" direction="in"/>
    </method>
    <method name="ActivateAction">
      <arg name="action_name" type="s" direction="in"/>
      <arg name="parameter" type="av" direction="in"/>
      <arg name="platform_data" type="a{sv}" direction="in"/>
    </method>
  </interface>
</node>
