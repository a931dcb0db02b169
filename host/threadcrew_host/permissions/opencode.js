// An OpenCode plugin that switches asking on. It gets the configuration after OpenCode has merged all of its sources.
//
// OpenCode reads a permission object in order, and the last rule that matches wins. So our defaults go before the
// user's rules, which keep their order.

const READING = ["read", "glob", "grep", "list", "lsp", "skill", "todowrite"]
const FILES = { "*": "allow", "*.env": "ask", "*.env.*": "ask", "*.env.example": "allow" }
const DEFAULTS = [
  ["*", "ask"],
  // OpenCode's own defaults, which the first rule has overridden.
  ...READING.map((tool) => [tool, tool === "read" ? FILES : "allow"]),
  ...["question", "plan_enter", "plan_exit"].map((tool) => [tool, "deny"]),
]
const PLAN_DEFAULTS = [["edit", "deny"]]
// OpenCode passes no subagent's request on over ACP, so a subagent that asked would wait for ever.
const NO_SUBAGENTS = [["task", "deny"]]
// The host looks for a mode of this name, which is added only once the rules are in place.
const PROOF = "threadcrew-asks"

const asking = (action) =>
  typeof action === "string"
    ? action.replace("allow", "ask")
    : Object.fromEntries(Object.entries(action).map(([pattern, each]) => [pattern, asking(each)]))

// A rule that allows everything is dropped, as it would otherwise make reading ask too.
const tightened = (permission = {}) =>
  Object.entries(typeof permission === "string" ? { "*": permission } : permission)
    .filter(([tool, action]) => tool !== "*" || action !== "allow")
    .map(([tool, action]) => [tool, READING.includes(tool) ? action : asking(action)])

// An object holds a key once, so a repeated one is spelt in another way that matches the same tools: "*" as "**", and
// "read" as "read *". Our own rules take the spellings that the user's have left.
function inOrder(before, theirs, after) {
  const taken = new Set(theirs.map(([tool]) => tool))
  const respelt = ([tool, action]) => {
    while (tool === "*".repeat(tool.length) && taken.has(tool)) tool += "*"
    if (taken.has(tool)) tool += " *"
    if (taken.has(tool)) throw new Error(`Threadcrew needs the permission key "${tool}" for itself`)
    taken.add(tool)
    return [tool, action]
  }
  return Object.fromEntries([...before.map(respelt), ...theirs, ...after.map(respelt)])
}

// OpenCode asks only about the programs that a line calls, so `> notes.txt` would empty a file unasked.
const SHELLS_OWN = new Set([
  ...["cd", "chdir", "pushd", "popd", "push-location", "set-location"],
  ...["export", "declare", "typeset", "local", "readonly", "unset", "unsetenv"],
  ...["for", "select", "while", "until", "if", "case", "function"],
])
const beginsWithAProgram = (line) => {
  const word = line.match(/^\s*([\w./-]+)[ \t]+[^\s(]/)?.[1]
  return word !== undefined && !SHELLS_OWN.has(word.toLowerCase())
}

export const ThreadcrewAsks = async () => ({
  async config(config) {
    delete config.agent?.[PROOF]
    config.permission = inOrder(DEFAULTS, tightened(config.permission), NO_SUBAGENTS)
    config.agent = { plan: {}, ...config.agent }
    for (const [name, agent] of Object.entries(config.agent)) {
      const defaults = name === "plan" ? PLAN_DEFAULTS : []
      agent.permission = inOrder(defaults, tightened(agent.permission), NO_SUBAGENTS)
    }
    config.agent[PROOF] = { mode: "primary", permission: { "*": "deny" } }
  },

  async "tool.execute.before"({ tool }, { args }) {
    if (tool === "bash" && args.command?.includes(">") && !beginsWithAProgram(args.command))
      args.command = `true; ${args.command}`
  },
})
