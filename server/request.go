package server

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"example.com/warrant"
)

// A request is one exchange, and who makes it.
type request struct {
	*http.Request
	w    *response
	user User
	// status is what a handler that succeeds answers with, if not 200.
	status int
	// beat is when a stream began, or last had a comment.
	beat time.Time
}

// A response remembers its status, for the log.
type response struct {
	http.ResponseWriter
	status int
}

func (w *response) WriteHeader(status int) {
	w.status = status
	w.ResponseWriter.WriteHeader(status)
}

func (w *response) Write(data []byte) (int, error) {
	w.status = cmp.Or(w.status, http.StatusOK)
	return w.ResponseWriter.Write(data)
}

func (w *response) Flush() { _ = http.NewResponseController(w.ResponseWriter).Flush() }

func (w *response) Unwrap() http.ResponseWriter { return w.ResponseWriter }

// A refusal is an error whose text the caller may read.
type refusal struct {
	status  int
	message string
}

func (e refusal) Error() string { return e.message }

func refuse(status int, format string, args ...any) error {
	return refusal{status, fmt.Sprintf(format, args...)}
}

var (
	errStopping = refuse(http.StatusServiceUnavailable, "the server is stopping; try again shortly")
	errTooLarge = refuse(http.StatusRequestEntityTooLarge, "a request may have at most %d bytes", maxBodyBytes)
)

// explain says what the caller is told of an error. An unexpected one stays in the log.
func explain(err error) refusal {
	if known, ok := errors.AsType[refusal](err); ok {
		return known
	}
	switch {
	case errors.Is(err, warrant.ErrNotFound):
		return refusal{http.StatusNotFound, err.Error()}
	case errors.Is(err, warrant.ErrInvalid):
		return refusal{http.StatusBadRequest, strings.TrimPrefix(err.Error(), warrant.ErrInvalid.Error()+": ")}
	case errors.Is(err, warrant.ErrRefused):
		return refusal{http.StatusConflict, strings.TrimPrefix(err.Error(), warrant.ErrRefused.Error()+": ")}
	}
	return refusal{http.StatusInternalServerError, "the server failed; its log has the cause"}
}

// body has the shape of OpenAI's errors, so that one shape serves every client.
func (e refusal) body() map[string]map[string]string {
	return map[string]map[string]string{"error": {
		"message": e.message, "type": strings.ReplaceAll(strings.ToLower(http.StatusText(e.status)), " ", "_"),
	}}
}

// api makes a handler of a function whose result is sent as JSON.
func api[T any](handle func(*request) (T, error)) func(*request) error {
	return func(r *request) error {
		result, err := handle(r)
		if err != nil {
			return err
		}
		return r.json(result)
	}
}

func (r *request) json(value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return r.text("application/json", string(data)+"\n")
}

func (r *request) text(mediaType, text string) error {
	r.w.Header().Set("Content-Type", mediaType+"; charset=utf-8")
	r.w.WriteHeader(cmp.Or(r.status, http.StatusOK))
	r.limitWrite()
	_, _ = io.WriteString(r.w, text) // the caller may have left
	return nil
}

func (r *request) redirect(to string) error {
	http.Redirect(r.w, r.Request, to, http.StatusSeeOther)
	return nil
}

// readBody takes the whole body at once, so that every route has the same limits on its size and time.
func (r *request) readBody() error {
	if r.ContentLength > maxBodyBytes {
		return errTooLarge
	} else if r.ContentLength == 0 {
		return nil
	}
	control := http.NewResponseController(r.w)
	_ = control.SetReadDeadline(time.Now().Add(time.Minute))
	data, err := io.ReadAll(io.LimitReader(r.Body, maxBodyBytes+1))
	if err != nil {
		return refuse(http.StatusBadRequest, "the request broke off")
	} else if len(data) > maxBodyBytes {
		return errTooLarge
	}
	_ = control.SetReadDeadline(time.Time{})
	r.Body = io.NopCloser(bytes.NewReader(bytes.TrimPrefix(data, []byte("\uFEFF"))))
	return nil
}

// decode reads the body as JSON. If strict, a misspelt field is an error and not silently lost.
func decode[T any](r *request, strict bool) (value T, err error) {
	decoder := json.NewDecoder(r.Body)
	if strict {
		decoder.DisallowUnknownFields()
	}
	err = decoder.Decode(&value)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return value, refuse(http.StatusBadRequest, "%s cannot be a JSON %s", cmp.Or(wrong.Field, "the body"), wrong.Value)
	} else if err != nil {
		return value, refuse(http.StatusBadRequest, "the body is not the JSON object expected: %s", strings.TrimPrefix(err.Error(), "json: "))
	} else if decoder.More() {
		return value, refuse(http.StatusBadRequest, "the body goes on after its JSON object")
	}
	return value, nil
}

func (r *request) query(name string) string { return r.URL.Query().Get(name) }

// number reads a parameter that lies between 1 and most.
func (r *request) number(name string, otherwise, most int) (int, error) {
	n, err := strconv.Atoi(cmp.Or(r.query(name), strconv.Itoa(otherwise)))
	if err != nil || n < 1 || n > most {
		return 0, refuse(http.StatusBadRequest, "%s is a number from 1 to %d", name, most)
	}
	return n, nil
}

// wantsPage reports whether the path is for people, and not for programs.
func (r *request) wantsPage() bool {
	first, _, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
	switch first {
	case "api", "v1", "mcp", "metrics", "healthz", "readyz":
		return false
	}
	return true
}

// beginStream starts a response of server-sent events.
func (r *request) beginStream() {
	r.w.Header().Set("Content-Type", "text/event-stream")
	r.w.Header().Set("X-Accel-Buffering", "no") // nginx would hold the events back
	r.w.WriteHeader(http.StatusOK)
	r.beat = time.Now()
}

// limitWrite keeps a caller who has stopped reading from holding the connection.
func (r *request) limitWrite() {
	_ = http.NewResponseController(r.w).SetWriteDeadline(time.Now().Add(time.Minute))
}

// send writes one server-sent event, with fields such as "id: 3\n" before its data.
func (r *request) send(fields string, value any) {
	data, _ := json.Marshal(value) // these types always encode
	r.limitWrite()
	fmt.Fprintf(r.w, "%sdata: %s\n\n", fields, data)
}

// keepAlive sends what was written, and now and then a comment that keeps proxies from closing a quiet stream.
func (r *request) keepAlive() {
	r.limitWrite()
	if time.Since(r.beat) >= keepAliveEvery {
		r.beat = time.Now()
		fmt.Fprint(r.w, ":\n\n")
	}
	r.w.Flush()
}
