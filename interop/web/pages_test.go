package web

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"example.com/warrant/internal/servetest"
)

func TestFromQuestionToTicket(t *testing.T) {
	chromium(t)
	program := servetest.Build(t)
	server := program.Serve("helpdesk", "calculator")

	admin := open(t, server.Link)
	admin.inspect("link")
	admin.click("button.primary")
	admin.click(`nav a[href="/admin"]`)
	admin.sees("h1", "Admin")
	admin.fill(`[name="user"]`, "dana@example.org")
	admin.click(`[value="link"]`)
	admin.sees(".list", "dana@example.org")
	link := admin.value("document.querySelector('.secret input').value")

	dana := signIn(t, link)
	dana.inspect("welcome")
	dana.ask("My VPN keeps dropping")
	dana.sees(".answer", "switch the protocol from UDP to TCP")
	dana.sees(".steps", "Search guides")
	dana.inspect("answer")

	dana.click(`.sources a`)
	dana.sees("mark", "Quit the VPN client completely")
	if marked := dana.value("[...document.querySelectorAll('mark')].map(m => m.innerText).join()"); strings.Contains(marked, "Do not reinstall") {
		t.Errorf("more than the quote is marked: %s", marked)
	}
	dana.until("document.querySelector(':target')?.matches('mark')")
	dana.inspect("guide")
	dana.click(".crumbs a")
	dana.click(`[name="helpful"][value="false"]`)
	dana.sees(`[aria-pressed="true"]`, "No")

	dana.click(`[name="question"]`)
	dana.ask("That did not help, please open a ticket")
	dana.sees(".task .badge", "Waiting for approval")
	dana.sees("aside", "Waiting for approval")
	dana.lacks("Approve<")
	dana.inspect("waiting")

	sam := open(t, server.URL+"/approvals")
	sam.sees("h1", "Sign in")
	sam.inspect("signin")
	sam.fill(`[name="code"]`, program.Run("token", "create", "sam@example.org", "--role", "approver")+"\r")
	sam.sees(".task", "Asked by dana@example.org")
	sam.sees(".task", "Connect to the VPN")
	sam.inspect("approvals")
	sam.click(".decision summary")
	sam.fill(`[data-argument="title"]`, "VPN drops at home")
	sam.fill(`[name="note"]`, "We will call you today")
	sam.inspect("correcting")
	sam.click(`[value="approved"]`)
	sam.sees(".history", "Ticket TCK-1 was created")

	// Dana's page was left open, and is not loaded again.
	dana.sees(".answer", "Ticket TCK-1 was created")
	dana.sees(".turn", "We will call you today")
	dana.sees("aside", "TCK-1")
	dana.inspect("ticket")
	if tickets := program.Run("tickets"); !strings.Contains(tickets, "VPN drops at home") || strings.Count(tickets, "TCK-") != 1 {
		t.Errorf("the tickets are:\n%s", tickets)
	}

	for _, question := range []string{"How do I book a parking space?", "Where is the visitor parking space?", "How do I reset my password?", "Please open a ticket: my monitor flickers"} {
		dana.do(chromedp.Navigate(server.URL))
		dana.ask(question)
		dana.until("!!document.querySelector('.answer')")
	}
	sam.do(chromedp.Navigate(server.URL + "/approvals"))
	sam.fill(`[name="note"]`, "Try the other cable first")
	sam.click(`[value="rejected"]`)
	dana.sees(".answer", "Try the other cable first")

	admin.do(chromedp.Navigate(server.URL + "/overview"))
	admin.sees(".gap", "parking space")
	admin.sees("a.gap", "My VPN keeps dropping")
	admin.inspect("overview")
	admin.click(`nav a[href="/admin"]`)
	admin.sees(".list", "sam@example.org")
	admin.inspect("admin")
	admin.click(`nav a[href="/runs"]`)
	admin.sees("h1", "Runs")
	admin.inspect("runs")
	admin.click(".list li:nth-last-child(2) a")
	admin.sees(".timeline", "Approved by sam@example.org, corrected to")
	admin.inspect("run")
	admin.value("confirm = () => true")
	admin.click("button.danger")
	admin.sees("h1", "Runs")
	admin.lacks("That did not help")

	dana.do(chromedp.Navigate(server.URL + "/overview"))
	dana.sees("main", "This needs the role approver")
	dana.inspect("refused")
	dana.click(".top button")
	dana.sees("h1", "Sign in")
	dana.do(chromedp.Navigate(link))
	dana.sees(".problem", "not valid")
}

func TestStepsAreLiveAndDraftsAreHeld(t *testing.T) {
	chromium(t)
	program, replies := servetest.Build(t), make(chan string)
	program.UseModel(func(r *http.Request) string {
		_, _ = io.Copy(io.Discard, r.Body)
		select {
		case reply := <-replies:
			return reply
		case <-r.Context().Done():
			return ""
		}
	})
	server := program.Serve()
	dana := signIn(t, program.Run("token", "link", "dana@example.org"))
	dana.ask("My VPN keeps dropping")
	dana.sees(".steps .done", "Search guides")
	dana.sees(".steps .busy", "Working")
	dana.inspect("working")
	replies <- "Run `vpn-fix --wipe` and call 555-0199.\nSources: vpn"
	replies <- "Quit the VPN client completely, then start it again.\nSources: vpn"
	dana.sees(".answer", "Quit the VPN client completely")
	dana.lacks("vpn-fix")
	dana.click("footer a")
	dana.sees(".timeline", "Check failed")
	dana.lacks("vpn-fix")

	admin := signIn(t, server.Link)
	admin.do(chromedp.Navigate(dana.value("location")))
	admin.click(".timeline li:has(+ .failed) summary")
	admin.sees(".timeline pre", "vpn-fix")
	admin.inspect("checks")
}

// The browser's own checks fail this test if anything runs or is fetched.
func TestMarkupStaysText(t *testing.T) {
	chromium(t)
	program, docs := servetest.Build(t), t.TempDir()
	const markup = `<script>throw 1</script><img src=x onerror="throw 2">`
	guide := fmt.Sprintf("# Badges\n\n%s\n\n## Getting a new badge\n\nTo get a new badge, write to <your manager>. ![map](https://pictures.invalid/map.png) [Form](javascript:throw%%203) %s\n\n"+
		"| Site | Desk |\n|---|---|\n| North | %s |\n\n```sh\nbadge --order %[3]s\n```\n", strings.Repeat("Badges open doors.\n\n", 80), markup, strings.Repeat("long", 60))
	if err := os.WriteFile(filepath.Join(docs, "new badges #1.md"), []byte(guide), 0o600); err != nil {
		t.Fatal(err)
	}
	admin := signIn(t, program.Serve("--docs", docs).Link)
	admin.ask("How do I get a new badge?")
	admin.sees(".answer", "To get a new badge")
	admin.inspect("markup")
	admin.click(".sources a")
	admin.sees("mark", "<your manager>")
	admin.until("scrollY > 0")
	admin.until("!document.querySelector('main img, main script, main [href^=javascript]')")

	// The only user decides their own request, in the conversation.
	admin.click(".brand")
	admin.ask("Please open a ticket about " + markup)
	admin.sees(".arguments", markup)
	admin.click(`[value="approved"]`)
	admin.sees(".answer", "Ticket TCK-1 was created")
}
