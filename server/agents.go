package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"example.com/warrant"
	"example.com/warrant/agentfile"
	"example.com/warrant/knowledge"
	"example.com/warrant/mcp"
)

// servedMark is set in the Origin of the runs that a server starts.
const servedMark = "served"

// agent finds a served agent. No name stands for the first.
func (s *Server) agent(name string) (*agentfile.Agent, error) {
	for _, agent := range s.options.Agents {
		if name == "" || agent.Name == name {
			return agent, nil
		}
	}
	return nil, refuse(http.StatusNotFound, "this server has no agent %q", name)
}

// team gives a served agent and then its members, or none for an unknown name.
func (s *Server) team(name string) []*agentfile.Agent {
	agent, err := s.agent(name)
	if err != nil {
		return nil
	}
	return append([]*agentfile.Agent{agent}, agent.Members...)
}

// readGuide looks in the guides of a team, and first in those of the member named.
func (s *Server) readGuide(ctx context.Context, served, member, id string) (knowledge.Document, error) {
	team := s.team(served)
	if i := slices.IndexFunc(team, func(a *agentfile.Agent) bool { return a.Name == member }); i > 0 {
		team[0], team[i] = team[i], team[0]
	}
	for _, agent := range team {
		if agent.Index == nil {
			continue
		}
		if guide, err := agent.Index.Read(ctx, id); !errors.Is(err, knowledge.ErrNotFound) {
			return guide, err
		}
	}
	return knowledge.Document{}, refuse(http.StatusNotFound, "%s has no guide %q", served, id)
}

// agentOf never loads what a run's Origin names, as an agent file can start
// programs. A server's run goes by the agent's name, so it outlives a change of
// model or folder. Any other must have had the same file, guides and model.
func (s *Server) agentOf(_ context.Context, run *warrant.Run) (*warrant.Agent, error) {
	agent, err := s.agent(cmp.Or(run.Agent, "without a name"))
	if err != nil {
		return nil, err
	}
	if run.Origin[servedMark] == "" && !maps.Equal(run.Origin, agent.Origin) {
		return nil, fmt.Errorf("it began elsewhere with other settings than the served %s has; use warrant resume", agent.Name)
	}
	return agent.Agent, nil
}

type agentView struct {
	Name        string `json:"name"`
	Description string `json:"description"`
}

func (s *Server) listAgents(*request) (views []agentView, _ error) {
	for _, agent := range s.options.Agents {
		views = append(views, agentView{agent.Name, agent.Description})
	}
	return views, nil
}

func (s *Server) search(r *request) ([]knowledge.Hit, error) {
	agent, err := s.agent(r.query("agent"))
	if err != nil {
		return nil, err
	}
	if agent.Index == nil {
		return nil, refuse(http.StatusNotFound, "the agent %s has no guides", agent.Name)
	}
	limit, err := r.number("limit", 5, pageSize)
	if err != nil {
		return nil, err
	}
	if strings.TrimSpace(r.query("q")) == "" {
		return nil, refuse(http.StatusBadRequest, "q is the text to search for")
	}
	hits, err := agent.Index.Search(r.Context(), r.query("q"), limit)
	return append([]knowledge.Hit{}, hits...), err
}

type userKey struct{}

func (s *Server) offerMCP() (err error) {
	s.mcp = map[string]*mcp.Server{}
	for _, agent := range s.options.Agents {
		s.mcp[agent.Name], err = mcp.NewServer(agent.Agent, mcp.ServerOptions{
			Guarded: true, Documents: agent.Resources(),
			Asker: func(r *http.Request) string { return r.Context().Value(userKey{}).(User).Name },
			Run: func(ctx context.Context, in warrant.Input, watch func(warrant.Event)) (run *warrant.Run, err error) {
				if in.ID, _, err = s.submit(ctx, agent, in); err == nil {
					run, err = s.await(ctx, in.ID, watch, nil)
				}
				if err != nil {
					s.options.Log.Info("an MCP call gave no outcome", "user", in.Asker, "error", err)
					return nil, errors.New(explain(err).message)
				}
				return run, nil
			},
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Server) serveMCP(r *request) error {
	agent, err := s.agent(r.PathValue("agent"))
	if err == nil {
		s.mcp[agent.Name].ServeHTTP(r.w, r.WithContext(context.WithValue(r.Context(), userKey{}, r.user)))
	}
	return err
}
