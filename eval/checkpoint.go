package eval

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
)

// A checkpoint is a file of finished trials, one a line. Its zero value saves nothing.
type checkpoint struct {
	file    *os.File
	id      string
	resumed int
}

type checkpointLine struct {
	Evaluation string `json:"evaluation"`
	Index      int    `json:"index"`
	Trial      Trial  `json:"trial"`
}

// openCheckpoint fills in the trials that the same evaluation made before. It
// skips a line that a crash cut short, and those of another evaluation.
func openCheckpoint(e Evaluation, trials []Trial) (*checkpoint, error) {
	if e.Checkpoint == "" {
		return new(checkpoint), nil
	}
	file, err := os.OpenFile(e.Checkpoint, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	c := &checkpoint{file: file, id: e.ID()}
	for lines := bufio.NewReader(file); err == nil; {
		var text []byte
		var line checkpointLine
		text, err = lines.ReadBytes('\n')
		if json.Unmarshal(text, &line) == nil && line.Evaluation == c.id && uint(line.Index) < uint(len(trials)) && trials[line.Index].Run == "" {
			trials[line.Index] = line.Trial
			c.resumed++
		}
	}
	return c, nil
}

// add saves a trial, unless a server error makes it worth another try.
func (c *checkpoint) add(index int, trial Trial) error {
	if c.file == nil || trial.Error != "" {
		return nil
	}
	line, err := json.Marshal(checkpointLine{c.id, index, trial})
	if err == nil {
		_, err = fmt.Fprintf(c.file, "\n%s", line) // the break comes first, to end a line that was cut short
	}
	return err
}

func (c *checkpoint) close() { _ = c.file.Close() }

func (c *checkpoint) remove() error {
	if c.file == nil {
		return nil
	}
	c.close()
	return os.Remove(c.file.Name())
}
