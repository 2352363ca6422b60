package main

import (
	"context"

	"github.com/spf13/cobra"

	"example.com/warrant/server"
)

func (a *app) tokenCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "token",
		Short: "Say who may use the server",
		Long:  "Say who may use the server. The roles are asker, approver, admin, and monitor for the metrics alone.",
		Example: `  warrant token link dana@example.org --role approver
  warrant token create chat-bot
  warrant token list`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(
		a.issueCommand(server.APIToken, "create NAME", "Print a new API token for a user, who is added if new"),
		a.issueCommand(server.Link, "link NAME", "Print a sign-in link for a user, who is added if new"),
		a.accountsCommand("list", "List the tokens, links and browser sessions", 0, func(ctx context.Context, accounts server.Accounts, _ []string) error {
			tokens, err := accounts.Tokens(ctx)
			if err != nil {
				return err
			}
			return printList(a, tokens, "There are no tokens.", []string{"ID", "USER", "KIND", "EXPIRES", "LABEL"}, func(t server.Token) []string {
				return []string{t.ID, t.User, string(t.Kind), expiry(t), t.Label}
			})
		}),
		a.accountsCommand("revoke ID", "End a token at once, on every server", 1, func(ctx context.Context, accounts server.Accounts, args []string) error {
			return accounts.Revoke(ctx, args[0])
		}),
		a.accountsCommand("users", "List the users and their roles", 0, func(ctx context.Context, accounts server.Accounts, _ []string) error {
			users, err := accounts.Users(ctx)
			if err != nil {
				return err
			}
			return printList(a, users, "There are no users.", []string{"ROLE", "USER"}, func(u server.User) []string { return []string{string(u.Role), u.Name} })
		}),
		a.accountsCommand("role NAME ROLE", "Set the role of a user, who is added if new", 2, func(ctx context.Context, accounts server.Accounts, args []string) error {
			return accounts.Put(ctx, server.User{Name: args[0], Role: server.Role(args[1])})
		}),
	)
	return cmd
}

func (a *app) accountsCommand(use, short string, args int, run func(context.Context, server.Accounts, []string) error) *cobra.Command {
	return &cobra.Command{Use: use, Short: short, Args: cobra.ExactArgs(args), RunE: func(cmd *cobra.Command, args []string) error {
		db, err := a.openStore(cmd.Context())
		if err != nil {
			return err
		}
		return run(cmd.Context(), server.Accounts{DB: db}, args)
	}}
}

func (a *app) issueCommand(kind server.TokenKind, use, short string) *cobra.Command {
	var role, label, publicURL string
	days := 1
	cmd := a.accountsCommand(use, short, 1, func(ctx context.Context, accounts server.Accounts, args []string) error {
		user, token, err := accounts.Grant(ctx, server.Grant{User: args[0], Role: server.Role(role), Kind: kind, Label: label, Days: &days})
		if err != nil {
			return err
		}
		if a.json {
			return printJSON(token)
		}
		a.log.line(dim, "For the %s %s. Expires: %s. To end it: warrant token revoke %s", user.Role, user.Name, expiry(token), token.ID)
		if kind == server.Link {
			if publicURL, err = a.publicURL(ctx, publicURL, nil); err != nil {
				return err
			}
			token.Secret = token.SignInURL(publicURL)
		}
		a.out.line(plain, "%s", token.Secret)
		return nil
	})
	cmd.Flags().StringVar(&role, "role", "", "a new user's role: asker (default), approver, admin or monitor")
	if kind == server.Link {
		cmd.Flags().StringVar(&publicURL, "public-url", "", "where people reach the server (WARRANT_PUBLIC_URL; default: the last server's)")
	} else {
		cmd.Flags().StringVar(&label, "label", "", "what the token is for")
		cmd.Flags().IntVar(&days, "days", server.DefaultTokenDays, "how long it lasts, or 0 for no end")
	}
	return cmd
}

func expiry(t server.Token) string {
	if t.Expires.IsZero() {
		return "never"
	}
	return localTime(t.Expires)
}
