package wire

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/tidwall/gjson"
)

// Embed posts the texts in batches. vectors finds a reply's vectors, in the order of the texts.
func (c *Client) Embed(ctx context.Context, path string, texts []string, vectors func(reply gjson.Result) []gjson.Result) ([][]float32, error) {
	all := make([][]float32, 0, len(texts))
	for batch := range slices.Chunk(texts, 64) {
		body := JSONf(nil, `{"model":%s,"input":[`, c.Model)
		for _, text := range batch {
			if text == "" {
				text = " " // servers refuse or skip an empty text
			}
			body = Quote(Comma(body), text)
		}
		reply, err := c.JSON(ctx, c.BaseURL+path, append(body, "]}"...))
		if err != nil {
			return nil, err
		}
		found := vectors(reply)
		if len(found) != len(batch) {
			return nil, fmt.Errorf("%s gave %d vectors for %d texts", c.name, len(found), len(batch))
		}
		for _, raw := range found {
			var vector []float32
			if json.Unmarshal([]byte(raw.Raw), &vector) != nil || len(vector) == 0 || len(all) > 0 && len(vector) != len(all[0]) {
				return nil, fmt.Errorf("%s gave a vector that is empty, not numbers, or of another length than the rest", c.name)
			}
			all = append(all, vector)
		}
	}
	return all, nil
}
