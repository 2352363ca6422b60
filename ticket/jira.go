package ticket

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/warrant/internal/web"
)

const labelPrefix = "warrant-"

// jira is Jira Cloud. The key is a label, and search lags by up to minutes.
type jira struct {
	client *web.Client
	config Config
}

// A node is part of a document in Atlassian's format, where text is never markup.
type node struct {
	Type    string `json:"type"`
	Version int    `json:"version,omitempty"`
	Text    string `json:"text,omitempty"`
	Content []node `json:"content,omitempty"`
}

func openJira(c Config) (System, error) {
	if c.Project = strings.ToUpper(strings.TrimSpace(c.Project)); c.Project == "" {
		return nil, errors.New("the project must be given by its key, such as IT")
	}
	authorization := "Bearer " + c.Token
	if email := strings.TrimSpace(c.Email); email != "" {
		authorization = "Basic " + base64.StdEncoding.EncodeToString([]byte(email+":"+c.Token))
	}
	client, err := web.New(strings.TrimRight(c.URL, "/"), map[string]string{"Authorization": authorization, "Accept": "application/json"}, c.Client, c.Token)
	return &jira{client, c}, err
}

func (j *jira) Traits() Traits {
	return Traits{Address: j.client.URL + " " + j.config.Project, Settle: j.config.Settle}
}

func (j *jira) Create(ctx context.Context, t Ticket) (*Ticket, error) {
	// Priority stays in the text: sites rename the field's values, or hide it.
	body, _ := json.Marshal(map[string]any{"fields": map[string]any{
		"project":     map[string]string{"key": j.config.Project},
		"issuetype":   map[string]string{"name": cmp.Or(j.config.IssueType, "Task")},
		"summary":     t.Title,
		"labels":      []string{labelPrefix + t.Key},
		"description": document(t.Body),
	}})
	var made struct{ Key string }
	if _, err := j.client.JSON(ctx, web.Request{Path: "/rest/api/3/issue", Body: body, Write: true}, &made); err != nil {
		return nil, err
	} else if made.Key == "" {
		return nil, errors.New("the reply names no issue")
	}
	return j.ticket(made.Key), nil
}

func (j *jira) Find(ctx context.Context, key string, _ time.Time) (*Ticket, error) {
	label := labelPrefix + key
	// A clone keeps the label, so the oldest is the one. It may have moved to another project.
	body, _ := json.Marshal(map[string]any{"jql": fmt.Sprintf("labels = %q ORDER BY created ASC", label), "fields": []string{"labels"}, "maxResults": 5})
	var found struct {
		Issues []struct {
			Key    string
			Fields struct{ Labels []string }
		}
	}
	header, err := j.client.JSON(ctx, web.Request{Path: "/rest/api/3/search/jql", Body: body}, &found)
	if err != nil {
		return nil, err
	}
	for _, issue := range found.Issues {
		if slices.Contains(issue.Fields.Labels, label) {
			return j.ticket(issue.Key), nil
		}
	}
	if reason := header.Get("X-Seraph-LoginReason"); strings.Contains(reason, "FAILED") || strings.Contains(reason, "DENIED") {
		return nil, errors.New("the token was not accepted, so Jira searched as an anonymous user")
	}
	return nil, nil
}

func (j *jira) ticket(key string) *Ticket {
	if strings.Contains(j.client.URL, "/ex/jira/") { // Atlassian's API gateway has no pages
		return &Ticket{ID: key}
	}
	return &Ticket{ID: key, URL: j.client.URL + "/browse/" + key}
}

func document(text string) node {
	doc := node{Type: "doc", Version: 1}
	for paragraph := range strings.SplitSeq(text, "\n\n") {
		var content []node
		for _, line := range strings.FieldsFunc(paragraph, func(r rune) bool { return r == '\n' }) {
			content = append(content, node{Type: "hardBreak"}, node{Type: "text", Text: line})
		}
		if content != nil { // Jira refuses empty text
			doc.Content = append(doc.Content, node{Type: "paragraph", Content: content[1:]})
		}
	}
	return doc
}
