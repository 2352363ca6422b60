package status_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"example.com/warrant"
	"example.com/warrant/tools/status"
	"github.com/goccy/go-yaml"
)

func newTool(t *testing.T, c status.Config) *warrant.Tool {
	t.Helper()
	tool, err := status.Tool(c)
	if err != nil {
		t.Fatal(err)
	}
	return tool
}

func check(t *testing.T, tool *warrant.Tool, service string) string {
	t.Helper()
	result, err := tool.Call(t.Context(), fmt.Appendf(nil, `{"service":%q}`, service))
	if err != nil {
		t.Fatal(err)
	}
	s := result.Sources[0]
	if s.Kind != "status" || s.ID != "status:"+service || s.Title != service+" status" || result.Text != s.Text+"\nCite this as "+s.ID {
		t.Errorf("the result is %+v", result)
	}
	return s.Text
}

func fromFile(t *testing.T, text string) string {
	return check(t, newTool(t, status.Config{File: "./status.yaml", FS: fstest.MapFS{"status.yaml": {Data: []byte(text)}}}), "wifi")
}

func TestFiles(t *testing.T) {
	for text, want := range map[string]string{
		"wifi:\n\tstatus:\u00a0slow":                                "wifi is degraded.",
		"wifi: operational":                                         "wifi is operational.",
		"wifi: {status: ok, note: Down until noon.}":                "wifi is operational.",
		"\ufeff# now\r\n\r\nWi-Fi: Down \r\nvpn: ok\r\n":            "wifi has an outage.",
		"\xff\xfew\x00i\x00f\x00i\x00:\x00 \x00u\x00p\x00":          "wifi is operational.",
		"wifi:\n  Status: outage\n  Note: |\n    Use a\n    cable.": "wifi has an outage. Use a cable.",
		`{"wifi": {"status": "degraded", "note": "Floor 2."}}`:      "wifi is degraded. Floor 2.",
		"{\n\t\"wireless\": \"under_maintenance\"\n}":               "wifi is under maintenance.",
		"services:\n- {name: wifi, status: outage}":                 "wifi has an outage.",
	} {
		if got := fromFile(t, text); got != want {
			t.Errorf("%q gave %q, want %q", text, got, want)
		}
	}
}

func TestUnclearIsUnknown(t *testing.T) {
	for text, why := range map[string]string{
		"": "should have lines", "wifi operational": "should have lines", "wifi: [": "cannot be read", "vpn: ok": "wifi is not listed",
		"wifi:": `given as ""`, "wifi: not operational": `"not operational"`, "wifi: up?": `"up?"`, "wifi: true": `"true"`,
		"wifi: ok\nwifi: down": "already defined", "wifi: ok\nWiFi: down": "more than once", "wifi: {status: ok, Status: down}": `given as ""`,
		"wifi: ok\n---\nwifi: down":                 "more than one",
		"wifi: ok\n" + strings.Repeat("#\n", 40000): "larger than 64 KiB",
		"wifi: " + strings.Repeat("[", 30000):       "2000 brackets",
	} {
		if got := fromFile(t, text); !strings.HasPrefix(got, "The status of wifi is unknown: ") || !strings.Contains(got, why) {
			t.Errorf("%.40q gave %q, want %q", text, got, why)
		}
	}
}

func TestFileIsReadOnEachCall(t *testing.T) {
	file := filepath.Join(t.TempDir(), "status.yaml")
	tool := newTool(t, status.Config{File: file})
	if got := check(t, tool, "vpn"); !strings.Contains(got, "unknown: status.yaml cannot be read") || strings.Contains(got, file) {
		t.Error(got)
	}
	for state, want := range map[string]string{"ok": "vpn is operational.", "outage": "vpn has an outage."} {
		if err := os.WriteFile(file, []byte("vpn: "+state), 0o600); err != nil {
			t.Fatal(err)
		}
		if got := check(t, tool, "vpn"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	if _, err := tool.Call(t.Context(), []byte(`{"service":"printer"}`)); err == nil {
		t.Error("a service was invented")
	}
}

func TestStatuspage(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/api/v2/summary.json" {
			_, _ = io.WriteString(w, "<html>operational</html>")
			return
		}
		_, _ = io.WriteString(w, `{"status":{"indicator":"none"},"components":[
			{"id":"c1","name":"Remote access","status":"major_outage"},{"id":"c2","name":"E-mail","status":"operational"},
			{"id":"c3","name":"Wi-Fi","status":"brand_new"}],
			"incidents":[{"name":"Other","status":"identified","components":[{"id":"c9"}]},
			{"name":"Gateway down","status":"identified","components":[{"id":"c1"}],"incident_updates":[{"body":"Use the portal."},{"body":"Looking."}]}],
			"scheduled_maintenances":[{"name":"Next week","status":"scheduled","components":[{"id":"c1"}]}]}`)
	}))
	defer server.Close()
	config := status.Config{URL: server.URL + "/"}
	if err := yaml.UnmarshalWithOptions([]byte("services: [{name: vpn, component: c1}, email, wifi, chat]"), &config, yaml.Strict()); err != nil {
		t.Fatal(err)
	}
	for service, want := range map[string]string{
		"vpn": "vpn has an outage. Gateway down. Use the portal.", "email": "email is operational.",
		"wifi": `The status of wifi is unknown: it is given as "brand_new"`, "chat": "The status of chat is unknown: chat is not listed.",
	} {
		if got := check(t, newTool(t, config), service); !strings.HasPrefix(got, want) || strings.Contains(got, "Next week") {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	config.URL += "login"
	if got := check(t, newTool(t, config), "email"); !strings.Contains(got, "unknown: the status page cannot be read") {
		t.Error(got)
	}
}

func TestSuggest(t *testing.T) {
	tool := newTool(t, status.Config{})
	for question, want := range map[string]string{
		"Is the VPN down, or the Wi-Fi?": `[{"service":"vpn"} {"service":"wifi"}]`, "My inbox is empty": `[{"service":"email"}]`, "Printer jam": "[]",
	} {
		if got := fmt.Sprintf("%s", tool.Suggest(question)); got != want {
			t.Errorf("%q gave %s", question, got)
		}
	}
}

func TestBadConfig(t *testing.T) {
	for want, c := range map[string]status.Config{
		"not both": {File: "a", URL: "https://example.test"}, "http://": {URL: "example.test"},
		"needs a name": {Services: []status.Service{{}}}, "twice": {Services: []status.Service{{Name: "vpn"}, {Name: "VPN"}}},
	} {
		if _, err := status.Tool(c); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
