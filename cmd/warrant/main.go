// Warrant runs agents from the command line. This package holds only flags and printing.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"strconv"
	"syscall"

	"github.com/spf13/cobra"

	"example.com/warrant"
)

// version is set by the release build.
var version string

func main() { os.Exit(run()) }

func run() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second Ctrl-C ends the process at once

	a := newApp()
	defer a.close()
	ctx, flush := a.traced(ctx)
	defer flush()
	root := &cobra.Command{
		Use:   "warrant",
		Short: "Agents whose answers need evidence and whose actions need approval",
		Example: `  warrant ask "My VPN keeps dropping"
  warrant ask --docs ./guides "How do I get a new badge?"
  warrant init desk && warrant doctor --agent desk`,
		Version:          buildVersion(),
		SilenceErrors:    true,
		SilenceUsage:     true,
		PersistentPreRun: func(cmd *cobra.Command, _ []string) { a.begin(cmd) },
	}
	a.addFlags(root)
	root.AddCommand(
		a.askCommand(),
		a.chatCommand(),
		a.searchCommand(),
		a.indexCommand(),
		a.gapsCommand(),
		a.tasksCommand(),
		a.approveCommand(),
		a.rejectCommand(),
		a.resumeCommand(),
		a.ticketsCommand(),
		a.runsCommand(),
		a.showCommand(),
		a.mcpCommand(),
		a.replayCommand(),
		a.evalCommand(),
		a.compareCommand(),
		a.costCommand(),
		a.caseCommand(),
		a.researchCommand(),
		a.serveCommand(),
		a.tokenCommand(),
		a.backupCommand(),
		a.copyCommand(),
		a.initCommand(),
		a.doctorCommand(),
	)
	cmd, err := root.ExecuteContextC(ctx)
	if status, ok := errors.AsType[exitStatus](err); ok || err == nil {
		return int(status)
	}
	if ctx.Err() != nil {
		return 130
	}
	a.log.line(red, "warrant: %v", err)
	if !a.began {
		a.log.line(plain, "Run '%s --help' for usage.", cmd.CommandPath())
		return 2
	}
	if _, ok := errors.AsType[inputError](err); ok || errors.Is(err, warrant.ErrInvalid) || errors.Is(err, warrant.ErrNotFound) || errors.Is(err, warrant.ErrRefused) {
		return 2
	}
	return 1
}

func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}

// An exitStatus ends the process with no message: the command has printed its own.
type exitStatus int

func (s exitStatus) Error() string { return "exit status " + strconv.Itoa(int(s)) }

// statusOf gives the exit status of a run's outcome.
func statusOf(run *warrant.Run) error {
	return map[warrant.Status]error{warrant.Failed: exitStatus(1), warrant.Stopped: exitStatus(3)}[run.Status]
}

// An inputError is the user's to correct, and exits with 2.
type inputError struct{ error }

func (e inputError) Unwrap() error { return e.error }

func badInput(format string, args ...any) error { return inputError{fmt.Errorf(format, args...)} }
