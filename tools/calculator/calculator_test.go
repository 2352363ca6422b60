package calculator_test

import (
	"encoding/json"
	"strings"
	"testing"

	"example.com/warrant/tools/calculator"
)

var tool = calculator.Tool()

func calculate(t *testing.T, expression string) (string, error) {
	arguments, _ := json.Marshal(map[string]string{"expression": expression})
	result, err := tool.Call(t.Context(), arguments)
	return result.Text, err
}

func TestValues(t *testing.T) {
	for expression, want := range map[string]string{
		"12 - 7": "5", "0.1+0.2": "0.3", "7/2": "3.5", "1/3*3": "1", "010 + 1": "11", "010.5 * 2": "21",
		"2 + 3 * 4": "14", "(2 + 3) * 4": "20", "10 - 2 - 3": "5", "-2^2": "-4", "2^3^2": "512", "2 ** -2": "0.25",
		"6 × 7 ÷ 2 − 1": "20", "1,250.5 * 2": "2501", "1e3 + .5": "1000.5", "25e-01": "2.5",
		"7%2": "1", "7 % 2": "1", "15% of 80": "12", "15% * 80 + 1": "13", "80 * 15% of 10": "120",
		"9223372036854775807 + 1": "9223372036854775808", "1^4000000000": "1",
		"2/3": "0.666666666667 (rounded)", "-1/30000": "-0.0000333333333333 (rounded)",
	} {
		if got, err := calculate(t, expression); got != expression+" = "+want {
			t.Errorf("%s gave %q, %v; want %s", expression, got, err, want)
		}
	}
}

func TestErrors(t *testing.T) {
	for expression, want := range map[string]string{
		"1/0": "division by zero", "1/(2-2)": "division by zero", "0^-1": "division by zero", "5 % 0": "division by zero",
		"9^9^9": "1,200 digits", "1e999999999999": "1,200 digits", "2^0.5": "whole number", "-7 % 2": "not negative",
		"": "a number at the end", "sqrt(4)": `a number at "sqrt(4)"`, "(1": "closing bracket", "1 2": `at "2"`,
		"1,5 + 1": `at ",5`, "0,125": `at ",125"`, "1,2345": `at "5"`, "80 + 15%": "15% of 80", "7 // 2": "a number",
		strings.Repeat("(", 1e5): "longer than",
	} {
		if got, err := calculate(t, expression); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20s gave %q, %v; want %q", expression, got, err, want)
		}
	}
}

func TestFind(t *testing.T) {
	for question, want := range map[string]string{
		"What is 12 - 7?": "12 - 7", "12 minus 7": "12 - 7", "15% of 80": "15% of 80", "12-7=": "12-7",
		"what's 15 percent of 80": "15% of 80", "Please calculate (2 + 3) times 4.": "(2 + 3) * 4",
		"Subtract 7 from 12": "12 - 7", "Divide 1 by 0, please.": "1 / 0", "What is the sum of 3 and 4?": "3 + 4",
		"What does 5 squared equal?": "5 ^ 2", "3 x 4": "3 * 4", "3x4": "3*4", "0.05 + 1.05": "0.05 + 1.05", "100 + 1,000": "100 + 1,000",
		"What is 42?": "", "2027-01-15": "", "1/2/2027": "", "555-1234": "", "Is 12 - 7 more than 4?": "", "5!": "", "2 + 3!": "",
		"Is support open 24/7?": "", "twelve minus seven": "", "What is 80 plus 15%?": "", "hello": "", "": "", "0x10": "",
	} {
		if got, ok := calculator.Find(question); got != want || ok != (want != "") {
			t.Errorf("Find(%q) = %q, %v; want %q", question, got, ok, want)
		}
	}
}

func FuzzCalculate(f *testing.F) {
	for _, seed := range []string{"(1,000.5e2 - 7) ^ -2 % 3", "what is 15% of 80 divided by 0?"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, err := calculate(t, text)
		if err != nil && strings.Contains(err.Error(), "panic") {
			t.Fatal(err)
		}
		if _, value, _ := strings.Cut(got, " = "); err == nil && !strings.Contains(value, "rounded") {
			if again, err := calculate(t, value); again != value+" = "+value {
				t.Fatalf("%s reads back as %q, %v", got, again, err)
			}
		}
		if expression, ok := calculator.Find(text); ok {
			if _, err := calculate(t, expression); err != nil && strings.Contains(err.Error(), "not an arithmetic") {
				t.Fatal(err)
			}
		}
	})
}
