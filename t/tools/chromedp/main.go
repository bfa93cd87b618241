// Prints the title of a page, as chromedp sees it through a browser's URL.
//
//	main BROWSER-URL PAGE-URL
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/chromedp/chromedp"
)

func main() {
	limited, stop := context.WithTimeout(context.Background(), 5*time.Minute)
	defer stop()
	browser, leave := chromedp.NewRemoteAllocator(limited, os.Args[1])
	defer leave()
	tab, closeTab := chromedp.NewContext(browser)
	defer closeTab()

	var title string
	if err := chromedp.Run(tab, chromedp.Navigate(os.Args[2]), chromedp.Click("button", chromedp.ByQuery), chromedp.Title(&title)); err != nil {
		log.Fatal(err)
	}
	fmt.Println(title)
}
