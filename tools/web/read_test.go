package web

import (
	"fmt"
	"net/http"
	"net/netip"
	"strings"
	"testing"

	"example.com/warrant"
	"example.com/warrant/internal/standin"
	"example.com/warrant/team"
	wt "example.com/warrant/warranttest"
)

// These addresses are only judged. None is dialled.
func TestPublic(t *testing.T) {
	for want, list := range map[bool]string{
		true: "8.8.8.8 172.32.0.1 100.128.0.1 2606:4700::1111 ::ffff:8.8.8.8 64:ff9b::808:808",
		false: "127.0.0.1 127.9.9.9 0.0.0.0 0.1.2.3 10.0.0.1 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 198.18.0.1 224.0.0.1 255.255.255.255 " +
			":: ::1 fe80::1%eth0 fc00::1 fec0::1 ff02::1 ::ffff:127.0.0.1 ::127.0.0.1 64:ff9b::a00:1 64:ff9b:1::1 2002:7f00:1:: 2001::1",
	} {
		for address := range strings.FieldsSeq(list) {
			if public(netip.MustParseAddr(address)) != want {
				t.Errorf("public(%s) is not %v", address, want)
			}
		}
	}
}

func arguments(address string) string { return fmt.Sprintf(`{"url":%q}`, address) }

func TestPrivateAddressesAreRefused(t *testing.T) {
	hidden := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the private server was reached") })
	open := serve(t, func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, hidden.URL, http.StatusFound) })
	tool := Read(ReadOptions{Allow: []string{open.Listener.Addr().String()}})
	for _, address := range []string{hidden.URL, strings.Replace(hidden.URL, "127.0.0.1", "localhost", 1), open.URL} {
		if _, err := tool.Call(t.Context(), []byte(arguments(address))); err == nil || !strings.Contains(err.Error(), "private address") {
			t.Errorf("%s gave %v", address, err)
		}
	}
}

func TestPages(t *testing.T) {
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/latin":
			w.Header().Set("Content-Type", "text/html; charset=iso-8859-1")
			fmt.Fprint(w, "<meta charset=iso-8859-1><p>K\xe1lm\xe1n wrote it.</p>")
		case "/utf8":
			w.Header().Set("Content-Type", "text/plain")
			fmt.Fprint(w, strings.Repeat("word ", 500)+"Kálmán")
		case "/image":
			w.Header().Set("Content-Type", "image/png")
		case "/huge":
			fmt.Fprint(w, strings.Repeat("a", maxPageBytes+1))
		case "/loop":
			http.Redirect(w, r, "/loop", http.StatusFound)
		default:
			http.NotFound(w, r)
		}
	})
	tool := Read(ReadOptions{Allow: []string{server.Listener.Addr().String()}})
	for path, want := range map[string]string{"/latin": "Kálmán wrote it.", "/utf8": "Kálmán", "/image": "image/png", "/huge": "20 MB", "/loop": "redirects", "/gone": "HTTP 404"} {
		if result, err := tool.Call(t.Context(), []byte(arguments(server.URL+path))); !strings.Contains(fmt.Sprint(result.Text, err), want) {
			t.Errorf("%s gave %.200q, %v", path, result.Text, err)
		}
	}
}

func TestOnlyGivenAddressesAreOpened(t *testing.T) {
	services := standin.Start()
	defer services.Close()
	page := services.URL + "/tutorial"
	search, _ := Search(SearchOptions{URL: services.URL, Interval: 1})
	reader := func(turns ...wt.Turn) *warrant.Agent {
		tools := []*warrant.Tool{search, Read(ReadOptions{Allow: []string{services.Listener.Addr().String()}})}
		return &warrant.Agent{Name: "reader", Tools: tools, Model: wt.Script(append(turns, wt.Say("Done."))...)}
	}
	read := wt.Call("read_page", arguments(page))
	through := &warrant.Agent{Tools: []*warrant.Tool{team.Tool(reader(read))}, Model: wt.Script(wt.Call("ask_reader", `{"question":"Read `+page+`"}`), wt.Say("Done."))}
	for _, c := range []struct {
		name, question string
		agent          *warrant.Agent
		opened         bool
	}{
		{"by the user", "Read this (" + page + "#top).", reader(read), true},
		{"by a search", "Go", reader(wt.Call("search_web", `{"query":"kalman"}`), read), true},
		{"by the user to a parent", page, through, true},
		{"by nobody", "Go", reader(read), false},
		{"only as a part", page + "/more", reader(read), false},
		{"with data added", page, reader(wt.Call("read_page", arguments(page+"?secret=1"))), false},
		{"by the model in a query", "Go", reader(wt.Call("search_web", `{"query":"`+page+`"}`), read), false},
		{"by a parent's model", "Go", through, false},
	} {
		before := len(services.Requests())
		run, err := c.agent.Ask(t.Context(), c.question)
		if err != nil {
			t.Fatal(err)
		}
		opened := strings.Contains(strings.Join(services.Requests()[before:], "\n"), "/tutorial ")
		if evidence := run.Evidence(); opened != c.opened || opened && (evidence[len(evidence)-1].Kind != "full text" || evidence[len(evidence)-1].ID != evidence[0].ID) {
			t.Errorf("given %s: opened %v, with the evidence %+v", c.name, opened, evidence)
		}
	}
}
