package calculator

import (
	"cmp"
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"strings"
	"sync"
)

const (
	maxLength = 2000 // which bounds the nesting too
	maxBits   = 4096 // of a numerator or denominator: about 1,200 digits
)

var (
	errSyntax   = errors.New("not an arithmetic expression")
	errZero     = errors.New("division by zero")
	errTooLarge = errors.New("a number has more than about 1,200 digits")

	// A comma is taken only where it groups thousands.
	numberPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^((?:[1-9]\d{0,2}(?:,\d{3})+|\d+)(?:\.\d+)?|\.\d+)(?:[eE]([-+]?\d+))?`)
	})
)

// A parser works the value out as it reads. It reads on after a fault, so that
// a fault of syntax is told apart from one of arithmetic.
type parser struct {
	rest               string
	syntax, arithmetic error
}

func evaluate(expression string) (*big.Rat, error) {
	if len(expression) > maxLength {
		return nil, fmt.Errorf("%w: it is longer than %d bytes", errSyntax, maxLength)
	}
	p := &parser{rest: expression}
	value := p.sum()
	if p.rest != "" {
		p.expected("one of + - * / ^")
	}
	return value, cmp.Or(p.syntax, p.arithmetic)
}

func (p *parser) take(spellings ...string) (ok bool) {
	p.rest = strings.TrimSpace(p.rest)
	for _, s := range spellings {
		if p.rest, ok = strings.CutPrefix(p.rest, s); ok {
			break
		}
	}
	return ok
}

func (p *parser) expected(what string) *big.Rat {
	where := "the end"
	if p.rest != "" {
		where = fmt.Sprintf("%.20q", p.rest)
	}
	p.syntax, p.rest = cmp.Or(p.syntax, fmt.Errorf("%w: expected %s at %s", errSyntax, what, where)), ""
	return new(big.Rat)
}

func (p *parser) fail(err error) *big.Rat {
	p.arithmetic = cmp.Or(p.arithmetic, err)
	return new(big.Rat)
}

func bits(x *big.Rat) int { return max(x.Num().BitLen(), x.Denom().BitLen()) }

func (p *parser) bounded(x *big.Rat) *big.Rat {
	if bits(x) > maxBits {
		return p.fail(errTooLarge)
	}
	return x
}

func (p *parser) sum() *big.Rat {
	for x := p.product(); ; x = p.bounded(x) {
		switch {
		case p.take("+"):
			x.Add(x, p.product())
		case p.take("-", "−", "–"):
			x.Sub(x, p.product())
		default:
			return x
		}
	}
}

func (p *parser) product() *big.Rat {
	for x := p.signed(); ; x = p.bounded(x) {
		switch {
		case p.take("*", "×"):
			x.Mul(x, p.signed())
		case p.take("/", "÷"):
			x = p.divide(x, p.signed())
		case p.take("mod", "%"):
			x = p.remainder(x, p.power())
		default:
			return x
		}
	}
}

func (p *parser) signed() *big.Rat {
	if p.take("-", "−", "–") {
		return new(big.Rat).Neg(p.signed())
	}
	p.take("+")
	x := p.power()
	after, percent := strings.CutPrefix(p.rest, "%")
	if !percent || strings.IndexAny(strings.TrimSpace(after), "0123456789(") == 0 { // 7 % 2 is a remainder
		return x
	}
	p.rest = after
	// Calculators disagree on a bare percentage: 80 + 15% is 92 or 80.15.
	if !p.take("of", "*", "×") {
		return p.expected(`"of" after a percentage, as in 15% of 80,`)
	}
	x.Mul(x, big.NewRat(1, 100))
	return p.bounded(x.Mul(x, p.signed()))
}

func (p *parser) power() *big.Rat {
	x := p.operand()
	if p.take("^", "**") {
		return p.raise(x, p.signed())
	}
	return x
}

func (p *parser) operand() *big.Rat {
	if p.take("(") {
		x := p.sum()
		if !p.take(")") {
			return p.expected("a closing bracket")
		}
		return x
	}
	match := numberPattern().FindStringSubmatch(p.rest)
	if match == nil {
		return p.expected("a number")
	}
	p.rest = p.rest[len(match[0]):]
	x, _ := new(big.Rat).SetString(strings.ReplaceAll(match[1], ",", ""))
	exponent, _ := new(big.Rat).SetString(cmp.Or(match[2], "0"))
	return p.bounded(x.Mul(x, p.raise(big.NewRat(10, 1), exponent)))
}

func (p *parser) divide(x, y *big.Rat) *big.Rat {
	if y.Sign() == 0 {
		return p.fail(errZero)
	}
	return x.Quo(x, y)
}

func (p *parser) remainder(x, y *big.Rat) *big.Rat {
	if y.Sign() == 0 {
		return p.fail(errZero)
	} else if !x.IsInt() || !y.IsInt() || x.Sign() < 0 || y.Sign() < 0 {
		return p.fail(errors.New("a remainder needs whole numbers that are not negative"))
	}
	return x.SetInt(new(big.Int).Rem(x.Num(), y.Num()))
}

func (p *parser) raise(x, y *big.Rat) *big.Rat {
	n := new(big.Int).Abs(y.Num())
	if !y.IsInt() {
		return p.fail(errors.New("a power must be a whole number"))
	} else if n.BitLen() > 32 || n.Int64()*int64(bits(x)-1) > maxBits {
		return p.fail(errTooLarge)
	}
	x.SetFrac(new(big.Int).Exp(x.Num(), n, nil), new(big.Int).Exp(x.Denom(), n, nil))
	if y.Sign() < 0 {
		x = p.divide(big.NewRat(1, 1), x)
	}
	return p.bounded(x)
}
