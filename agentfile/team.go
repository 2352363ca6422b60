package agentfile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"example.com/warrant"
	"example.com/warrant/agents"
	"example.com/warrant/agents/rules"
	"example.com/warrant/knowledge"
	"example.com/warrant/team"
	"example.com/warrant/tools/todo"
)

// maxMembers bounds the agent files that one load reads.
const maxMembers = 64

// shared is what an agent has in common with those that it names.
type shared struct {
	root *loader
	// members are by path, so agents that name each other are loaded once.
	members map[string]*loader
	// searches are by tool and address, so that members keep one pace together.
	searches map[string]*warrant.Tool
}

// member loads an agent that the file names: a path from the file, or else a
// built-in. adjust, if set, makes a private copy with other settings.
func (l *loader) member(ctx context.Context, name string, adjust func(*loader)) (*warrant.Agent, error) {
	_, builtIn := agents.Folder(name)
	if l.Dir == "" && !builtIn {
		name = path.Join(path.Dir(l.path), name)
	} else if _, err := os.Stat(l.resolve(name)); l.Dir != "" && (err == nil || !builtIn) {
		name = l.resolve(name)
	}
	m := &loader{Agent: &Agent{Agent: new(warrant.Agent)}, opts: l.team.root.opts, parent: l, team: l.team}
	m.opts.MaxSteps, m.opts.recorded = nil, ""
	if err := m.read(name); err != nil {
		return nil, err
	}
	key := m.path
	if adjust != nil {
		adjust(m)
		key = l.path + " " + m.path
	}
	if known := l.team.members[key]; known != nil {
		return known.Agent.Agent, nil
	}
	if l.team.members[key] = m; len(l.team.members) > maxMembers {
		return nil, fmt.Errorf("a team has at most %d agents", maxMembers)
	}
	root := l.team.root
	root.Members = append(root.Members, m.Agent)
	if root.closers = append(root.closers, m.Close); root.opts.Model != "" {
		root.Origin["team_model"] = root.opts.Model // it overrides each member's own, on resume too
	}
	return m.Agent.Agent, m.assemble(ctx)
}

// sharesDocs reports whether a member reads the documents of the agent that
// named it: in place of its own under --docs, or because it has none.
func (l *loader) sharesDocs() bool {
	if l.file.Docs != "" {
		return l.opts.Docs != "" && l.parent.Index != nil
	}
	return slices.ContainsFunc(l.file.Tools, toolEntry.readsDocs)
}

func (l *loader) addMembers(ctx context.Context) error {
	for i, entry := range slices.Concat(l.file.Agents, l.file.Handoffs) {
		agent, err := l.member(ctx, entry.Name, nil)
		if err != nil {
			return l.fault(entry.line, err)
		}
		tool := team.Handoff(agent)
		if i < len(l.file.Agents) {
			tool = team.Tool(agent)
		}
		tool.Description = cmp.Or(entry.Description, tool.Description)
		l.Tools = append(l.Tools, tool)
	}
	return nil
}

// addList holds an agent that has the to-do tools to its list.
func (l *loader) addList(context.Context) error {
	switch listed := slices.ContainsFunc(l.Tools, func(t *warrant.Tool) bool { return t.Name == todo.AddTool }); {
	case l.file.Autonomous && !listed:
		return l.fault(0, errors.New("autonomous needs todo among the tools"))
	case l.file.Autonomous:
		todo.Autonomous(l.Agent.Agent)
	case listed:
		l.Checks = append(l.Checks, todo.Check())
	}
	return nil
}

func (l *loader) addVerifier(ctx context.Context) error {
	name := l.file.Verifier
	if name == "" {
		if l.file.Policy != "" {
			return l.fault(0, errors.New("policy is for a verifier, and there is none"))
		}
		return nil
	}
	var policy knowledge.Document
	err := fmt.Errorf("%w: the agent has no documents", knowledge.ErrNotFound)
	if l.Index != nil {
		policy, err = l.Index.Read(ctx, cmp.Or(l.file.Policy, "escalation-policy"))
	}
	if err != nil && (l.file.Policy != "" || !errors.Is(err, knowledge.ErrNotFound)) {
		return l.fault(0, fmt.Errorf("policy: %w", err))
	}
	if strings.EqualFold(name, rules.Name) {
		name = "verifier"
	}
	verifier, err := l.member(ctx, name, func(m *loader) {
		if m.file.Verifier = ""; name != l.file.Verifier {
			m.opts.Model = rules.Name
		}
		if policy.Markdown != "" {
			m.Instructions += "\n\nThe organisation's own policy, which goes before the rules above:\n\n" + policy.Markdown
		}
	})
	if err != nil {
		return l.fault(0, fmt.Errorf("verifier: %w", err))
	}
	// The verifier must know of an outage even if the agent never looked.
	isStatus := func(t *warrant.Tool) bool { return t.Name == statusTool }
	if i := slices.IndexFunc(l.Tools, isStatus); i >= 0 && !slices.Contains(l.Prefetch, statusTool) && !slices.ContainsFunc(verifier.Tools, isStatus) {
		verifier.Tools, verifier.Prefetch = append(verifier.Tools, l.Tools[i]), append(verifier.Prefetch, statusTool)
	}
	team.Verify(l.Agent.Agent, verifier)
	return nil
}
