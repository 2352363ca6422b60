package main

import (
	"context"
	"math"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"example.com/warrant"
	"example.com/warrant/eval"
	"example.com/warrant/eval/report"
	"example.com/warrant/model"
)

const priceUsage = "also give the cost on this model, or at IN/OUT dollars a million tokens, as 0.05/0.40"

// A namedPrice has no cost function if the price is unknown.
type namedPrice struct {
	name string
	cost func(warrant.Usage) float64
}

func parsePrices(written []string) ([]namedPrice, error) {
	var prices []namedPrice
	for _, text := range written {
		p := namedPrice{name: text}
		if in, out, ok := inAndOut(strings.ReplaceAll(text, "$", "")); ok {
			p.cost = model.Price{Input: in, Output: out}.Cost
		} else if !strings.Contains(text, ":") {
			return nil, badInput("--price %s: give provider:name, or dollars a million tokens in and out, as 0.05/0.40", text)
		} else if price, known := model.PriceOf(text); known {
			p.cost = price.Cost
		}
		prices = append(prices, p)
	}
	return prices, nil
}

func inAndOut(text string) (in, out float64, ok bool) {
	first, second, _ := strings.Cut(text, "/")
	in, errIn := strconv.ParseFloat(first, 64)
	out, errOut := strconv.ParseFloat(second, 64)
	return in, out, errIn == nil && errOut == nil && in >= 0 && out >= 0 && in+out < math.MaxInt32
}

func (a *app) costCommand() *cobra.Command {
	var prices []string
	cmd := &cobra.Command{
		Use:   "cost RESULT | RUN | IN/OUT",
		Short: "Price an evaluation, a run or a count of tokens on any model",
		Example: `  warrant cost before --price openai:gpt-5-mini --price anthropic:claude-haiku-4-5
  warrant cost r-k3v9x0abq2mz --price openai:gpt-5-mini
  warrant cost 2200/2300 --price 0.05/0.40`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			priced, err := parsePrices(prices)
			if err != nil {
				return err
			}
			result, err := a.toPrice(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			for _, p := range priced {
				result.Price(p.name, p.cost)
			}
			if len(result.Costs) == 0 {
				return badInput("name a model or a price with --price")
			}
			if a.json {
				return printJSON(struct {
					PerQuestion eval.Effort `json:"per_question"`
					Costs       []eval.Cost `json:"costs"`
				}{result.PerQuestion, result.Costs})
			}
			a.out.line(plain, "A question takes %.0f tokens in and %.0f out.\n", result.PerQuestion.InputTokens, result.PerQuestion.OutputTokens)
			a.out.table(report.Costs(result.Costs))
			return nil
		},
	}
	cmd.Flags().StringSliceVar(&prices, "price", nil, priceUsage)
	return cmd
}

func (a *app) toPrice(ctx context.Context, arg string) (*eval.Result, error) {
	if result, err := savedResult(arg); result != nil || err != nil {
		return result, err
	}
	if in, out, ok := inAndOut(arg); ok {
		return eval.OneQuestion("", warrant.Usage{InputTokens: int(in), OutputTokens: int(out)}), nil
	}
	run, err := a.loadRun(ctx, arg)
	if err != nil {
		return nil, err
	}
	return eval.OneQuestion(run.Setup.Model, run.Usage), nil
}
