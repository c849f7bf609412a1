"""Drives the web interface in headless Chromium, as a user would."""
import os
import shutil

from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.support.ui import Select, WebDriverWait

PATIENCE = 60
FLAME_ROW = 20


def start_chromium(scale=1):
    options = webdriver.ChromeOptions()
    options.binary_location = os.environ.get("CHROMIUM") or shutil.which("chromium")
    flags = ["headless", "disable-gpu", "disable-quic", "no-first-run", "disable-sync",
             "disable-background-networking", "disable-component-update", "disable-dev-shm-usage",
             "no-proxy-server", "force-prefers-reduced-motion",
             f"force-device-scale-factor={scale}"]
    for flag in flags + (["no-sandbox"] if os.geteuid() == 0 else []):
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"browser": "WARNING"})
    return webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)


class Page:
    """Every action returns once the page has drawn what follows from it."""

    def __init__(self, driver):
        self.driver = driver

    def script(self, code, *arguments):
        return self.driver.execute_script(code, *arguments)

    def set_screen(self, width=1400, height=800, scheme="light", density=1):
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", dict(
            width=width, height=height, deviceScaleFactor=density, mobile=False))
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": [
            {"name": "prefers-color-scheme", "value": scheme},
            {"name": "prefers-reduced-motion", "value": "reduce"}]})

    def wait(self, condition):
        return WebDriverWait(self.driver, PATIENCE, 0.02).until(lambda _: condition())

    def settle(self):
        self.wait(lambda: self.script("return !!document.querySelector('[aria-busy=false]')"))
        return self

    def open(self, url):
        self.driver.get("about:blank")
        self.driver.get(str(url))
        return self.settle()

    def back(self):
        before = self.driver.current_url
        self.driver.back()
        self.wait(lambda: self.driver.current_url != before)
        return self.settle()

    def reload(self):
        return self.open(self.driver.current_url)

    def console(self):
        """The warnings and errors since the last call."""
        return [entry["message"] for entry in self.driver.get_log("browser")]

    def find(self, selector, text=""):
        """The first visible element whose text holds `text`."""
        return self.wait(lambda: self.script("""
            return [...document.querySelectorAll(arguments[0])].find(
                (e) => e.checkVisibility() && e.textContent.includes(arguments[1]));
            """, selector, text))

    def texts(self, selector):
        return [" ".join(text.split()) for text in self.script("""
            return [...document.querySelectorAll(arguments[0])]
                .filter((e) => e.checkVisibility()).map((e) => e.innerText ?? e.textContent);
            """, selector)]

    def text(self, selector):
        return " ".join(self.texts(selector))

    def rows(self):
        return self.texts(".rows-body .row")

    def click(self, selector, text=""):
        ActionChains(self.driver, 0).click(self.in_sight(self.find(selector, text))).perform()
        return self.settle()

    def in_sight(self, element):
        self.script("arguments[0].scrollIntoView({block: 'nearest'})", element)
        return element

    def view(self, label):
        return self.click(".tabs a", label)

    def menu(self, label):
        return self.click("[role=menuitem]", label)

    def press(self, *keys):
        for key in keys:
            ActionChains(self.driver, 0).send_keys(key).perform()
            self.settle()
        return self

    def type(self, selector, text):
        field = self.find(selector)
        self.script("arguments[0].select()", field)
        field.send_keys(text or Keys.DELETE, Keys.ENTER)
        return self.settle()

    def choose(self, selector, text):
        Select(self.find(selector)).select_by_visible_text(text)
        return self.settle()

    def search(self, text):
        return self.type(".search input", text).text(".search-result")

    def mouse_at(self, element, across, y):
        """Actions that begin at a share of an element's width, `y` pixels below its top."""
        box = self.script("return arguments[0].getBoundingClientRect().toJSON()", element)
        actions = ActionChains(self.driver, 0)
        actions.w3c_actions.pointer_action.move_to_location(
            box["x"] + across * box["width"], (box["bottom"] if y < 0 else box["y"]) + y)
        return actions

    def at_frame(self, row, across, label="Flame graph"):
        y = (row + 0.5) * FLAME_ROW
        flame = self.driver.find_element(By.CSS_SELECTOR, f".flame[aria-label='{label}']")
        return self.mouse_at(flame, across, -y if label == "Callers" else y)

    def hover(self, row, across, label="Flame graph"):
        """The tooltip of the frame in a row, at a share of the width."""
        self.at_frame(row, across, label).perform()
        return self.text(".tooltip > :not(.hint)")

    def zoom(self, row, across):
        self.at_frame(row, across).click().perform()
        return self.settle()

    def colour(self, row, across):
        """Red, green and blue at the lower edge of a frame, where no text is."""
        return tuple(self.script("""
            const canvas = document.querySelector('.flame canvas');
            const copy = new OffscreenCanvas(1, 1).getContext('2d');
            copy.drawImage(canvas, -Math.round(arguments[0] * canvas.width),
                           -arguments[1] * devicePixelRatio);
            return [...copy.getImageData(0, 0, 1, 1).data];
            """, across, (row + 1) * FLAME_ROW - 4)[:3])
