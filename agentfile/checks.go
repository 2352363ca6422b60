package agentfile

import (
	"cmp"
	"context"

	"example.com/warrant/evidence"
	"example.com/warrant/model"
)

// addChecks holds answers against evidence when the agent has documents or asks for it.
func (l *loader) addChecks(context.Context) error {
	if !*cmp.Or(l.file.Evidence, new(l.Index != nil || l.file.Judge != "")) {
		return nil
	}
	l.Instructions += "\n\n" + evidence.Instructions
	l.Checks = append(l.Checks, evidence.Cited(), evidence.Claims())
	if l.file.Judge == "" {
		return nil
	}
	judge, err := model.Open(l.file.Judge, model.Options{})
	if err != nil {
		return l.fault(0, err)
	}
	l.Checks = append(l.Checks, evidence.Judge(judge))
	return nil
}
