package mcp

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	maxLineBytes = 16 << 20
	// drainTime is how long calls may go on after the input has ended.
	drainTime = 5 * time.Second
)

// lines is the stdio transport, for both sides. Unlike the SDK's, it outlives a
// line that is not a message, answers calls that came before the end of the
// input, and does not block for ever on a peer that has stopped reading.
type lines struct {
	noise func(line []byte) error // sees each line that is not a message; an error ends the connection
	stop  func()                  // ends the peer, if it is our own process

	in       io.Reader
	out      io.Writer
	incoming chan jsonrpc.Message
	fault    atomic.Pointer[error] // why reading ended, unless the input did
	writing  chan struct{}
	closed   chan struct{}
	closing  sync.Once

	unanswered sync.Map // the ids of the peer's calls
	answering  sync.WaitGroup
}

func newLines(in io.Reader, out io.Writer) *lines {
	return &lines{in: in, out: out, incoming: make(chan jsonrpc.Message), writing: make(chan struct{}, 1), closed: make(chan struct{})}
}

func (l *lines) Connect(context.Context) (sdk.Connection, error) {
	go func() {
		if err := l.scan(); err != nil && !errors.Is(err, fs.ErrClosed) {
			l.fault.Store(&err)
		}
		close(l.incoming)
	}()
	return l, nil
}

func (l *lines) scan() error {
	scanner := bufio.NewScanner(l.in)
	scanner.Buffer(nil, maxLineBytes)
	for scanner.Scan() {
		line := bytes.Trim(scanner.Bytes(), " \t\r\uFEFF")
		if len(line) == 0 {
			continue
		}
		message, err := jsonrpc.DecodeMessage(bytes.Clone(line))
		if err != nil {
			if err := l.noise(line); err != nil {
				return err
			}
			continue
		}
		select {
		case l.incoming <- message:
		case <-l.closed:
			return nil
		}
	}
	if errors.Is(scanner.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("a message is over the limit of %d MiB", maxLineBytes>>20)
	}
	return scanner.Err()
}

func (l *lines) Read(ctx context.Context) (jsonrpc.Message, error) {
	select {
	case message, ok := <-l.incoming:
		if !ok {
			l.drain()
			return nil, *cmp.Or(l.fault.Load(), &io.EOF)
		}
		if call, ok := message.(*jsonrpc.Request); ok && call.IsCall() {
			if _, again := l.unanswered.LoadOrStore(call.ID, true); !again {
				l.answering.Add(1)
			}
		}
		return message, nil
	case <-l.closed:
		return nil, io.EOF
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (l *lines) drain() {
	done := make(chan struct{})
	go func() {
		l.answering.Wait()
		close(done)
	}()
	select {
	case <-done:
	case <-l.closed:
	case <-time.After(drainTime):
	}
}

// DropResponse is how the SDK says that the peer has cancelled a call.
func (l *lines) DropResponse(id jsonrpc.ID) {
	if _, ok := l.unanswered.LoadAndDelete(id); ok {
		l.answering.Done()
	}
}

func (l *lines) Write(ctx context.Context, message jsonrpc.Message) error {
	if response, ok := message.(*jsonrpc.Response); ok && response.ID.IsValid() {
		if _, wanted := l.unanswered.LoadAndDelete(response.ID); !wanted {
			return nil
		}
		defer l.answering.Done()
	}
	data, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	return l.send(ctx, data)
}

func (l *lines) send(ctx context.Context, line []byte) error {
	select {
	case l.writing <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	written := make(chan error, 1)
	go func() {
		_, err := l.out.Write(append(line, '\n'))
		<-l.writing
		written <- err
	}()
	select {
	case err := <-written:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (l *lines) Close() error {
	l.closing.Do(func() {
		close(l.closed)
		if l.stop != nil {
			l.stop()
		}
	})
	return nil
}

func (l *lines) SessionID() string { return "" }
