// Package calculator gives the tool calculate, which does arithmetic exactly.
//
// Numbers are fractions of any size up to a limit, so 0.1 + 0.2 is 0.3 and
// nothing overflows. Only the printing rounds, and the result then says so.
// The grammar is the one from school, where ^ is a power and 010 is ten,
// which is why Go's own parser does not serve.
package calculator

import (
	"context"
	"math/big"
	"strings"

	"example.com/warrant"
)

const (
	maxExactPlaces = 40
	roundedDigits  = 12
)

type arguments struct {
	Expression string `json:"expression" jsonschema:"numbers with + - * / ^ and brackets, such as (12 - 7) * 3"`
}

// Tool gives calculate. Its result, such as "12 - 7 = 5", counts as evidence.
func Tool() *warrant.Tool {
	return warrant.NewTool(warrant.Tool{
		Name:        "calculate",
		Description: "Work out an arithmetic expression exactly.",
		Read:        true,
		Cite:        true,
	}, func(_ context.Context, in arguments) (string, error) {
		expression := strings.Join(strings.Fields(strings.TrimRight(in.Expression, "= \n")), " ")
		value, err := evaluate(expression)
		if err != nil {
			return "", err
		}
		return expression + " = " + format(value), nil
	})
}

func format(value *big.Rat) string {
	if places, exact := value.FloatPrec(); exact && places <= maxExactPlaces {
		return value.FloatString(places)
	}
	// The zeros that lead a small number do not count as digits.
	zeros := max(len(value.Denom().String())-len(new(big.Int).Abs(value.Num()).String()), 0)
	return value.FloatString(zeros+roundedDigits) + " (rounded)"
}
