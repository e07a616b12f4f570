package cline

import (
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/local/history"
)

// maxUsageValue is above any real count or cost, and far too small to overflow a sum.
const maxUsageValue = 1e12

// usageField matches a usage field. It cannot match inside a JSON string, where each quote is escaped.
var usageField = regexp.MustCompile(`"(tokensIn|tokensOut|cacheReads|cacheWrites|cost)":\s*[-+.\deE]+|"apiProtocol":\s*"\w+"`)

// usageOf reads the token counts and the cost in the text of a request.
func usageOf(request string) history.Usage {
	// A very long request has had its middle cut out, and may no longer be valid JSON. Its usage fields are at the end.
	if i := strings.LastIndex(request, text.CutMark); i >= 0 && !gjson.Valid(request) {
		request = "{" + strings.Join(usageField.FindAllString(request[i:], -1), ",") + "}"
	}
	var u history.Usage
	counts := map[string]*int64{
		"tokensIn": &u.Input, "tokensOut": &u.Output, "cacheReads": &u.CacheRead, "cacheWrites": &u.CacheWrite,
	}
	gjson.Parse(request).ForEach(func(key, value gjson.Result) bool {
		if count := counts[key.Str]; count != nil && isUsageValue(value) {
			*count = int64(value.Num)
		} else if key.Str == "cost" {
			u.CostUSD = costOf(value)
		}
		return true
	})
	if gjson.Get(request, "apiProtocol").Exists() { // Only Roo and Kilo name it.
		return subtractCache(u)
	}
	return u
}

// subtractCache subtracts the cached tokens from the input, in which Roo and Kilo include them. Their older versions
// did not include them for Anthropic's protocol, and in that case the cache count is nearly always larger than the
// input.
func subtractCache(u history.Usage) history.Usage {
	if cached := u.CacheRead + u.CacheWrite; u.Input >= cached {
		u.Input -= cached
	}
	return u
}

func costOf(value gjson.Result) *float64 {
	if !isUsageValue(value) {
		return nil
	}
	return new(value.Num)
}

func isUsageValue(value gjson.Result) bool {
	return value.Type == gjson.Number && value.Num >= 0 && value.Num < maxUsageValue
}

func addUsage(sum *history.Usage, u history.Usage) {
	sum.Input += u.Input
	sum.Output += u.Output
	sum.CacheRead += u.CacheRead
	sum.CacheWrite += u.CacheWrite
	if u.CostUSD != nil {
		if sum.CostUSD == nil {
			sum.CostUSD = new(float64)
		}
		*sum.CostUSD += *u.CostUSD
	}
}
