<node>
  <!-- The keys of a status and of an item are those of the JSON that the commands print. -->
  <interface name="org.ckbell.Agent">
    <!-- Rises with each release that changes this interface. -->
    <method name="Revision">
      <arg name="revision" type="u" direction="out"/>
    </method>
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
    <method name="Repair"/>
    <method name="Quit"/>
    <!-- Newest first. Pass the cursor of one reply to get the next page, until one is empty. -->
    <method name="List">
      <arg name="filter" type="a{sv}" direction="in"/>
      <arg name="cursor" type="s" direction="in"/>
      <arg name="limit" type="u" direction="in"/>
      <arg name="items" type="aa{sv}" direction="out"/>
      <arg name="next_cursor" type="s" direction="out"/>
    </method>
    <!-- The item's record, fetched afresh. It marks nothing as read. -->
    <method name="Record">
      <arg name="id" type="s" direction="in"/>
      <arg name="result" type="a{sv}" direction="out"/>
    </method>
    <!-- As Record, for the record that is reached by following these fields in turn. -->
    <method name="Follow">
      <arg name="id" type="s" direction="in"/>
      <arg name="fields" type="as" direction="in"/>
      <arg name="result" type="a{sv}" direction="out"/>
    </method>
    <!-- The file of a picture that stands for the item in a list, or nothing. -->
    <method name="Picture">
      <arg name="id" type="s" direction="in"/>
      <arg name="path" type="s" direction="out"/>
    </method>
    <method name="Actions">
      <arg name="id" type="s" direction="in"/>
      <arg name="actions" type="aa{sv}" direction="out"/>
    </method>
    <!-- The options are input, changeTag and activationToken. The caller confirms a deletion. -->
    <method name="Act">
      <arg name="id" type="s" direction="in"/>
      <arg name="action" type="s" direction="in"/>
      <arg name="options" type="a{sv}" direction="in"/>
    </method>
    <method name="MarkItems">
      <arg name="ids" type="as" direction="in"/>
      <arg name="read" type="b" direction="in"/>
    </method>
    <!-- Marks as read what List would give. -->
    <method name="MarkMatching">
      <arg name="filter" type="a{sv}" direction="in"/>
    </method>
    <!-- An empty subscription mutes all, and an empty time mutes until the mute is lifted. -->
    <method name="MuteUntil">
      <arg name="subscription" type="s" direction="in"/>
      <arg name="until" type="s" direction="in"/>
    </method>
    <method name="UnmuteSubscription">
      <arg name="subscription" type="s" direction="in"/>
    </method>
    <!-- Queues the parked on-change runs again. -->
    <method name="Retry">
      <arg name="count" type="u" direction="out"/>
    </method>
    <!-- Reads the configuration again, and restarts only what has changed. -->
    <method name="Apply"/>
    <!-- As Apply, and reads one account's secret and files again. -->
    <method name="Reconnect">
      <arg name="account" type="s" direction="in"/>
    </method>
    <!-- Hides the history of an account whose secret has been removed. -->
    <method name="SignOut">
      <arg name="account" type="s" direction="in"/>
    </method>
    <!-- Gives a subscription a new baseline. -->
    <method name="Reset">
      <arg name="subscription" type="s" direction="in"/>
      <arg name="only_if_spent" type="b" direction="in"/>
    </method>
    <!-- Deletes the history and the files of an account that has left the configuration. -->
    <method name="Erase">
      <arg name="account" type="s" direction="in"/>
    </method>
    <!-- The latest events, oldest first. The options are account, after (a cursor), wait and masked. -->
    <method name="Log">
      <arg name="options" type="a{sv}" direction="in"/>
      <arg name="events" type="aa{sv}" direction="out"/>
      <arg name="next_cursor" type="s" direction="out"/>
    </method>
    <!-- Catches up by every route, and returns when that is done. An empty name stands for all. -->
    <method name="Refresh">
      <arg name="account" type="s" direction="in"/>
    </method>
    <!-- As Follow. The depth is stored, fields or files. -->
    <method name="Inspect">
      <arg name="id" type="s" direction="in"/>
      <arg name="fields" type="as" direction="in"/>
      <arg name="depth" type="s" direction="in"/>
      <arg name="result" type="a{sv}" direction="out"/>
    </method>
    <!-- As Act, with a receipt. -->
    <method name="Perform">
      <arg name="id" type="s" direction="in"/>
      <arg name="action" type="s" direction="in"/>
      <arg name="options" type="a{sv}" direction="in"/>
      <arg name="receipt" type="a{sv}" direction="out"/>
    </method>
    <!-- The records that match a subscription now. The options are search, after (a cursor) and fields. -->
    <method name="Records">
      <arg name="subscription" type="s" direction="in"/>
      <arg name="options" type="a{sv}" direction="in"/>
      <arg name="limit" type="u" direction="in"/>
      <arg name="page" type="a{sv}" direction="out"/>
    </method>
    <method name="Referrers">
      <arg name="id" type="s" direction="in"/>
      <arg name="records" type="aa{sv}" direction="out"/>
    </method>
    <!-- The same, a page at a time, each with an id of its own. -->
    <method name="ReferrersPage">
      <arg name="id" type="s" direction="in"/>
      <arg name="options" type="a{sv}" direction="in"/>
      <arg name="limit" type="u" direction="in"/>
      <arg name="page" type="a{sv}" direction="out"/>
    </method>
    <!-- Fetches one file of the record that Follow would give. -->
    <method name="Download">
      <arg name="id" type="s" direction="in"/>
      <arg name="fields" type="as" direction="in"/>
      <arg name="field" type="s" direction="in"/>
      <arg name="index" type="u" direction="in"/>
      <arg name="path" type="s" direction="out"/>
    </method>
    <!-- Each field is FIELD=VALUE or FIELD:TYPE=VALUE. The option is changeTag. -->
    <method name="Edit">
      <arg name="id" type="s" direction="in"/>
      <arg name="fields" type="as" direction="in"/>
      <arg name="options" type="a{sv}" direction="in"/>
      <arg name="receipt" type="a{sv}" direction="out"/>
    </method>
    <!-- Deletes the record on the server. The caller confirms that. -->
    <method name="Delete">
      <arg name="id" type="s" direction="in"/>
      <arg name="options" type="a{sv}" direction="in"/>
    </method>
    <!-- Takes these items, and all those of the subscription if one is named, out of the history. -->
    <method name="Forget">
      <arg name="ids" type="as" direction="in"/>
      <arg name="subscription" type="s" direction="in"/>
    </method>
    <!-- Ends the caller's own call whose message had this serial. -->
    <method name="Cancel">
      <arg name="serial" type="u" direction="in"/>
    </method>
    <!-- The state is unread, read, superseded, withdrawn or removed. -->
    <signal name="ItemsChanged">
      <arg name="ids" type="as"/>
      <arg name="state" type="s"/>
    </signal>
    <!-- A whole history has come into view or gone out of it, so list again. -->
    <signal name="ItemsReset"/>
    <signal name="CountsChanged">
      <arg name="unread" type="x"/>
      <arg name="by_subscription" type="a{sv}"/>
    </signal>
    <signal name="MutesChanged">
      <arg name="mutes" type="aa{sv}"/>
    </signal>
    <signal name="AccountChanged">
      <arg name="account" type="a{sv}"/>
    </signal>
    <signal name="RecordsChanged">
      <arg name="subscription" type="s"/>
    </signal>
    <signal name="DownloadProgress">
      <arg name="id" type="s"/>
      <arg name="fields" type="as"/>
      <arg name="field" type="s"/>
      <arg name="index" type="u"/>
      <arg name="bytes" type="x"/>
    </signal>
    <signal name="ConfigurationChanged"/>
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
