package web

import (
	"log/slog"
	"net"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/zitadel/oidc/v3/example/server/exampleop"
	"github.com/zitadel/oidc/v3/example/server/storage"

	"example.com/warrant/internal/servetest"
)

// The provider is the example server of Zitadel's OIDC library.
func TestSingleSignOn(t *testing.T) {
	chromium(t)
	program := servetest.Build(t)
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	provider := httptest.NewUnstartedServer(nil)
	address, issuer := free.Addr().String(), "http://"+provider.Listener.Addr().String()+"/"
	storage.RegisterClients(storage.WebClient("warrant", "client-secret", "http://"+address+"/signin/callback"))
	provider.Config.Handler = exampleop.SetupServer(issuer, storage.NewStorage(storage.NewUserStore(issuer)), slog.New(slog.DiscardHandler), false)
	provider.Start()
	t.Cleanup(provider.Close)

	free.Close()
	program.Env = append(program.Env, "WARRANT_OIDC_SECRET=client-secret")
	program.Run("token", "role", "test-user@zitadel.ch", "approver")
	server := program.Serve("--addr", address, "--oidc-issuer", issuer, "--oidc-client", "warrant", "--oidc-allow", "zitadel.ch")

	b := open(t, server.URL+"/approvals")
	b.inspect("sso")
	b.click("a.primary")
	b.fill("#username", "test-user@127.0.0.1")
	b.fill("#password", "verysecure\r")
	b.sees("h1", "Approvals")
	b.sees(".top", "test-user@zitadel.ch")
	if tokens := program.Run("token", "list"); !strings.Contains(tokens, "single sign-on") {
		t.Errorf("the tokens are:\n%s", tokens)
	}
}
