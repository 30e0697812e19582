extension HTML {
  /// The look of every page: records, lists, the sign-in and the console.
  static let styleSheet: HTML = """
    :root { color-scheme: light dark; --page: #f4f3f0; --card: #fff; --text: #1d1d20;
      --quiet: #66666e; --line: #e2e0db; --accent: #1a5fb4; --note: #fdf1cf; }
    @media (prefers-color-scheme: dark) { :root { --page: #1b1b1f; --card: #27272d;
      --text: #ededf0; --quiet: #a4a4ae; --line: #3b3b43; --accent: #8ab9f5; --note: #4a3d14; } }
    * { box-sizing: border-box; }
    body { margin: 0; background: var(--page); color: var(--text); font: 16px/1.5 system-ui, sans-serif; }
    main { max-width: 52rem; margin: 0 auto; padding: 2.5rem 1.25rem; overflow-wrap: anywhere; }
    h1 { margin: 0 0 1.25rem; font-size: 1.75rem; line-height: 1.25; }
    h2 { margin: 2rem 0 .6rem; font-size: 1.1rem; }
    a { color: var(--accent); }
    .quiet, th, footer { color: var(--quiet); font-size: .875rem; }
    p.quiet { margin: 0 0 .25rem; }
    footer { margin-top: 1.25rem; }
    .note { padding: .75rem 1rem; border-radius: .6rem; background: var(--note); }
    table, .card { width: 100%; border: 1px solid var(--line); border-radius: .75rem;
      border-spacing: 0; background: var(--card); }
    .card { margin-top: 1rem; padding: 1rem; }
    th, td { padding: .65rem 1rem; text-align: left; vertical-align: baseline; }
    tr + tr > * { border-top: 1px solid var(--line); }
    th { font-weight: 500; }
    th[scope=row] { width: 11rem; }
    th:not([scope]) { min-width: 9.5rem; }
    .text { white-space: pre-wrap; unicode-bidi: plaintext; }
    time { white-space: nowrap; }
    .prose > :first-child { margin-top: 0; }
    .prose > :last-child { margin-bottom: 0; }
    .card + table { margin-top: 1rem; }
    .prose table { margin: 1rem 0; }
    blockquote, .referred { margin: 0; padding-left: .75rem; border-left: 3px solid var(--line); }
    img { max-width: 100%; border-radius: .5rem; vertical-align: top; }
    ul { margin: 0; padding-left: 1.1rem; }
    code, textarea { font: .85rem/1.45 ui-monospace, monospace; }
    label { display: block; margin-bottom: .75rem; color: var(--quiet); font-size: .875rem; }
    input, textarea { display: block; width: 100%; margin-top: .2rem; padding: .5rem; color: var(--text);
      border: 1px solid var(--line); border-radius: .4rem; background: var(--page); }
    input, button { font: inherit; }
    button { padding: .45rem 1rem; border: 0; border-radius: .4rem; background: var(--accent);
      color: var(--card); cursor: pointer; }
    """
}
